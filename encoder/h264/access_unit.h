// A coded picture as it goes into a packet, in the byte stream format of Annex B.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "encoder/coding/slicing.h"
#include "encoder/config/config.h"
#include "encoder/h264/picture_plan.h"
#include "encoder/h264/slice_data.h"
#include "encoder/h264/slice_header.h"

namespace warpenc::h264 {

// The SPS and the PPS. They depend on neither QP, CRF nor content. `config` has been through fit_to_level.
std::vector<uint8_t> parameter_sets(const Config& config);

struct AccessUnit {
  std::vector<uint8_t> bytes;
  size_t messages_offset = 0;
  SliceDataStats stats;
};

// A NAL unit for each slice, after the parameter sets if the picture is a keyframe. `records` is a picture's buffer as
// record.h lays it out. Any number of threads may call this at once. With `slicing`, the slices have its borders, and
// it is told their sizes.
AccessUnit write_access_unit(const Config& config, const PicturePlan& plan, const SliceChoices& choices,
                             const uint8_t* records, const SliceLoop& loop = one_after_another,
                             Slicing* slicing = nullptr);

}  // namespace warpenc::h264
