// Pictures of random macroblocks that any decoder can parse, in the layout of record.h.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cuda/kernels/h264/record.h"
#include "encoder/h264/slice_data.h"
#include "tests/support/random.h"

namespace warpenc::test {

// A macroblock before packing. `head.cbp` and `head.coded_groups` must agree with `levels`: see settle_pattern.
struct LooseMacroblock {
  h264::MbRecord head{};
  h264::InterRecord inter{};
  h264::IntraRecord intra{};
  std::array<uint8_t, h264::kPcmBytes> samples{};
  int16_t levels[h264::kLevelGroups][16] = {};
};

// In raster order, with nothing for a skip.
using LoosePicture = std::vector<std::optional<LooseMacroblock>>;

struct RecordLimits {
  int min_qp = 0;
  int max_qp = 51;
  int max_level = 2063;
};

LoosePicture random_picture(const h264::SliceDataParams& params, const RecordLimits& limits, Random& random);

// Derives `cbp` and `coded_groups` from the levels, and drops an 8x8 transform that could not be signalled.
void settle_pattern(LooseMacroblock& mb);

// The records lie in reverse order, since a reader may assume none.
std::vector<uint8_t> pack_records(const LoosePicture& picture);

}  // namespace warpenc::test
