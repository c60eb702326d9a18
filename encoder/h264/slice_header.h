// The header of a slice (clause 7.3.3).
#pragma once

#include <optional>
#include <vector>

#include "encoder/base/bit_writer.h"
#include "encoder/config/config.h"
#include "encoder/h264/picture_plan.h"

namespace warpenc::h264 {

inline constexpr int kLog2WeightDenominator = 6;

// Explicit weights for Y, Cb and Cr (clause 8.4.2.3). Scales are in 64ths. Both lie from -128 to 127.
struct PredictionWeights {
  int scale[3] = {64, 64, 64};
  int offset[3] = {};
};

// All the slices of a picture share these.
struct SliceChoices {
  int qp = 0;
  int cabac_init_idc = 0;
  // Empty, or one for each reference in list 0 of a P slice, which needs `Config::weighted_p`.
  std::vector<PredictionWeights> weights;
  std::optional<int> slices{};  // In place of `Config::slices`.
};

void write_slice_header(const Config& config, const PicturePlan& plan, const SliceChoices& choices, int first_mb,
                        BitWriter& out);

}  // namespace warpenc::h264
