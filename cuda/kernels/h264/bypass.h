// Transform bypass (clause 8.5.15): a lossless macroblock's levels are its samples less their prediction. So there is
// no distortion, and a mode costs only its bits.
#pragma once

#include "cuda/kernels/h264/residual.h"

namespace warpenc::h264 {

// About what a block takes, in sixteenths of a bit. The growth is less than in proportion, since CABAC adapts to large
// levels.
WARPENC_FN int bypass_bits(const CostModel& model, const Block4& source, const Block4& prediction) {
  // As arrays, and with no branch, so that a CPU takes many samples at once.
  Sample own[16];
  Sample other[16];
  memcpy(own, &source, sizeof own);
  memcpy(other, &prediction, sizeof other);
  int count = 0;
  int doublings_q4 = 0;
  WARPENC_SIDE_BY_SIDE
  for (int i = 0; i < 16; ++i) {
    const int level = magnitude(own[i] - other[i]);
    count += level != 0;
    doublings_q4 += log2_q4(level + (level == 0));
  }
  return count == 0 ? 0 : model.bypass_block + model.bypass_one * count + (model.bypass_doubling * doublings_q4 >> 4);
}

WARPENC_FN int bypass_bits(auto& team, const CostModel& model, const MbPixels& source, const MbPixels& prediction) {
  return team.sum([&](int block) {
    return block < kMbBlocks ? bypass_bits(model, source.block[block], prediction.block[block]) : 0;
  });
}

// For block_matching.h. One wrong sample has a large SATD, and here it is cheap.
struct ByBypassBits {
  static constexpr bool kStartsWhole = true;  // Between whole samples, a hard edge is wrong all along.

  static WARPENC_FN int of(const FrameJob& job, const Block4& source, const Block4& prediction) {
    return bypass_bits(job.model, source, prediction);
  }
  static WARPENC_FN int lambda(const FrameJob& /*job*/, int /*mb*/) { return 1 << kSatdShift; }
};

inline constexpr int kMostHeaderSaving = 8;  // In bits: of a skip over the same motion with a residual.

// Of an inter prediction. Only an exact one can go without a residual. Settling guesses other modes' costs from how
// their squared error compares with `uncoded`, and at QP 0 an error of one level counts as 32 bits. So it takes one
// that it has not measured only where that is exact, or nearly.
WARPENC_FN ResidualCosts bypass_costs(auto& team, const CostModel& model, const MbPixels& source,
                                      const MbPixels& prediction) {
  const int bits = bypass_bits(team, model, source, prediction);
  if (bits == 0) return {kHugeCost, 0, 0};
  const int coded = model.lambda * (bits + model.residual);
  return {coded, coded + model.cost_of_bits(kMostHeaderSaving), 0};
}

// Fills in the levels of a macroblock of this type and transform size, and returns its coded groups. Where DCs are sent
// apart, a block's first sample stands for its DC.
WARPENC_FN uint32_t bypass_levels(auto& team, const MbState& state, const MbPixels& source, const MbPixels& prediction,
                                  Coefficients& levels) {
  team.each(16 * (kLevelGroups - kChromaDcGroup), [&](int i) { levels.value[16 * kChromaDcGroup + i] = 0; });
  team.each(16 * kMbBlocks, [&](int i) {
    const int block = i / 16;
    const int x = i % 4;
    const int y = i / 4 % 4;
    const int plane = block_plane(block);
    int place = 16 * block + scan_position(4, x, y);
    if (plane == 0 && state.transform_8x8) {
      place = 16 * (block & 12) + kInverse.scan_8x8[block_y(block & 3) + y].at[block_x(block & 3) + x];
    } else if (i % 16 == 0 && (plane > 0 || state.type == MbType::kIntra16x16)) {
      levels.value[place] = 0;
      place = plane > 0 ? 16 * (kChromaDcGroup + plane - 1) + (block & 3)
                        : 16 * kLumaDcGroup + scan_position(4, block_x(block) / 4, block_y(block) / 4);
    }
    levels.value[place] =
        static_cast<int16_t>(sample_of(source.block[block].row[y], x) - sample_of(prediction.block[block].row[y], x));
  });
  return team.ballot([&](int group) {
    if (group >= kLevelGroups) return false;
    uint64_t any = 0;
    WARPENC_UNROLL
    for (int i = 0; i < 16; i += 4) any |= load<uint64_t>(levels.value + 16 * group + i);
    return any != 0;
  });
}

}  // namespace warpenc::h264
