// Samples from the references (clause 8.4.2).
#pragma once

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/kernels/motion/compensation.h"

namespace warpenc::h264 {

// Clause 8.4.2.3.2.
WARPENC_FN Row4 weigh(const Weights& weights, int plane, Row4 samples) {
  return warpenc::weigh(samples, weights.scale[plane], (64 << kExtraBits) * weights.offset[plane]);
}

WARPENC_FN LaneSamples faded(const Weights& weights, const LaneSamples& samples, int lane) {
  return {{weigh(weights, 0, samples.luma[0]), weigh(weights, 0, samples.luma[1])},
          weigh(weights, 1 + ((lane >> 2) & 1), samples.chroma)};
}

WARPENC_FN Block4 luma_block(const FrameJob& job, int list, Mv vector, LumaTaps taps) {
  Block4 block = block_at_taps(job.refs[list][vector.ref()], taps);
  if (job.weighted && vector.ref() == 0) {
    WARPENC_UNROLL
    for (Row4& row : block.row) row = weigh(job.weights, 0, row);
  }
  return block;
}

WARPENC_FN int bi_weight(const FrameJob& job, Mv past, Mv future) { return job.bi_weights[past.ref()][future.ref()]; }

// From list(lane) and vector(lane), without a fade's weights.
WARPENC_FN MbSamples samples_from(auto& team, const FrameJob& job, const MbPlace& mb, const auto& list,
                                  const auto& vector) {
  return compensate(
      team, job.layout, mb, [&](int lane) { return job.refs[list(lane)][vector(lane).ref()]; }, vector);
}

WARPENC_FN MbSamples predict_inter(auto& team, const FrameJob& job, const MbPlace& mb, const Motion& motion) {
  const auto past = team.map([&](int lane) { return motion.mv[0][lane >> 3]; });
  const auto future = team.map([&](int lane) { return motion.mv[1][lane >> 3]; });
  const MbSamples first = samples_from(
      team, job, mb, [&](int lane) { return past[lane].used() ? 0 : 1; },
      [&](int lane) { return past[lane].used() ? past[lane] : future[lane]; });
  if (job.weighted)
    return team.map(
        [&](int lane) { return past[lane].ref() == 0 ? faded(job.weights, first[lane], lane) : first[lane]; });
  const auto both = [&](int lane) { return past[lane].used() && future[lane].used(); };
  if (team.ballot(both) == 0) return first;
  const MbSamples second = samples_from(
      team, job, mb, [](int /*lane*/) { return 1; },
      [&](int lane) { return both(lane) ? future[lane] : Mv::of(0, 0); });
  return team.map([&](int lane) {
    return both(lane) ? mix(first[lane], second[lane], bi_weight(job, past[lane], future[lane])) : first[lane];
  });
}

}  // namespace warpenc::h264
