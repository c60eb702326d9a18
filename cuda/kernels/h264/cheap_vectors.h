// Vectors that take few bits against a macroblock's true neighbours. The search cannot find them, since it knows only
// estimates of those. Where the picture is smooth, they often predict as well as what it found.
#pragma once

#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

// One vector for the whole macroblock.
struct CheapVector {
  int list;
  Mv mv;
  int bits;
  int luma_cost;
};

// Candidates 0 and 1 are each list's predicted vector, or in a P-frame that and the left neighbour's. 2 and 3 are the
// first vector of `found` with one component as predicted.
WARPENC_FN CheapVector cheap_vector(const FrameJob& job, const Neighbours& neighbours, const Motion& found, int i) {
  const int list = i < 2 ? i & (job.lists() - 1) : !found.mv[0][0].used() && job.lists() == 2;
  const Mv own = i >= 2 ? found.mv[list][0] : i == list ? Mv::unused() : neighbours.mv[0][kLeftUpper];
  const int ref = own.used() ? own.ref() : 0;
  const Mv predicted = median_predictor(neighbours_of(neighbours.mv[list], nullptr, kWhole, 0), ref);
  const Mv mv =
      own.used() ? Mv::of(i == 2 ? predicted.x() : own.x(), i == 3 ? predicted.y() : own.y(), ref) : predicted;
  return {list, mv, type_bits(job, kWhole) + vector_bits(mv, predicted) + ref_bits(job, list, ref), 0};
}

// The best of the four, by its bits and its luma. Eight lanes take each.
WARPENC_FN CheapVector best_cheap_vector(auto& team, const FrameJob& job, const MbPlace& mb, int qp,
                                         const MbPixels& source, const Neighbours& neighbours, const Motion& found) {
  auto candidates = team.map([&](int lane) { return cheap_vector(job, neighbours, found, lane >> 3); });
  auto errors = team.map([&](int lane) {
    int error = 0;
    WARPENC_UNROLL
    for (int block = 2 * (lane & 7); block < 2 * (lane & 7) + 2; ++block) {
      error += ssd(source.block[block], luma_block(job, candidates[lane].list, candidates[lane].mv,
                                                   16 * mb.x + block_x(block), 16 * mb.y + block_y(block)));
    }
    return error;
  });
  team.sum_across(errors, within(8));
  using Key = CostKey<2>;
  const int best = team.min([&](int lane) {
    CheapVector& candidate = candidates[lane];
    candidate.luma_cost = distortion_cost(errors[lane], qp);
    return Key::of(candidate.luma_cost + job.model.lambda * candidate.bits, lane >> 3);
  });
  return team.get(candidates, 8 * Key::index(best));
}

}  // namespace warpenc::h264
