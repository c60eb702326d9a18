// Tries every whole-sample vector near another. A hard edge matches only exactly, so there is no slope for a descent to
// follow, and each part of an outline that changes its shape finds its match somewhere else along the edge.
#pragma once

#include "cuda/kernels/motion/block_matching.h"

namespace warpenc {

inline constexpr int kScanSide = 16;     // Of the square of vectors, in samples.
inline constexpr int kScannedParts = 9;  // The whole macroblock, its four quadrants and its four halves.

// A lane takes a vector at a time, and compares by SAD. The first kScannedParts lanes get each part's best.
WARPENC_FN Lanes<Mv> scan_around(auto& team, const auto& matcher, int list, Mv centre, Mv predictor) {
  using Key = CostKey<8>;
  struct Keys {
    int of[kScannedParts];
  };
  const auto& job = matcher.job;
  const int lambda = search_lambda(job, matcher.mb.index);
  const auto vector = [&](int i) {
    const auto moved = [](int from, int steps) { return ((from + 2) & ~3) + 4 * (steps - kScanSide / 2); };
    return matcher.vector(moved(centre.x(), i % kScanSide), moved(centre.y(), i / kScanSide), centre.ref());
  };
  const auto quadrant_sad = [&](Mv mv, int quadrant) {
    int sum = 0;
    WARPENC_NO_UNROLL
    for (int block = 4 * quadrant; block < 4 * quadrant + 4; ++block) {
      sum += sad_4x4(load_aligned_block(job.source + block_offset(job.layout, matcher.mb, block), job.layout.pitch),
                     load_block(job.refs[list][mv.ref()] + matcher.taps_of(block, mv).first, Strips::kPitch));
    }
    return sum;
  };
  const auto keys = team.map([&](int lane) {
    Keys best{};
    WARPENC_UNROLL
    for (int& key : best.of) key = INT32_MAX;
    WARPENC_NO_UNROLL
    for (int i = lane; i < kScanSide * kScanSide; i += kLanes) {
      const Mv mv = vector(i);
      const int q[4] = {quadrant_sad(mv, 0), quadrant_sad(mv, 1), quadrant_sad(mv, 2), quadrant_sad(mv, 3)};
      const int sads[kScannedParts] = {
          q[0] + q[1] + q[2] + q[3], q[0], q[1], q[2], q[3], q[0] + q[1], q[2] + q[3], q[0] + q[2], q[1] + q[3]};
      const int rate = lambda * sent_bits(job, mv, predictor) >> kSatdShift;
      WARPENC_UNROLL
      for (int part = 0; part < kScannedParts; ++part)
        best.of[part] = lesser(best.of[part], Key::of(sads[part] + rate, i));
    }
    return best;
  });
  Lanes<int> winners{};
  WARPENC_UNROLL
  for (int part = 0; part < kScannedParts; ++part) {
    const int winner = Key::index(team.min([&](int lane) { return keys[lane].of[part]; }));
    winners = team.map([&](int lane) { return lane == part ? winner : winners[lane]; });
  }
  return team.map([&](int lane) { return vector(winners[lane]); });
}

}  // namespace warpenc
