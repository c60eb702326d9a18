// Samples from the references (clause 8.4.2).
#pragma once

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/kernels/motion/compensation.h"

namespace warpenc::h264 {

// Clause 8.4.2.3.2.
WARPENC_FN uint32_t weigh(const Weights& weights, int plane, uint32_t samples) {
  return warpenc::weigh(samples, weights.scale[plane], 64 * weights.offset[plane]);
}

WARPENC_FN Block4 luma_block(const FrameJob& job, int list, Mv vector, int x, int y) {
  Block4 block = block_from_planes(job.layout, job.refs[list][vector.ref()], vector, x, y);
  if (job.weighted && vector.ref() == 0) {
    WARPENC_UNROLL
    for (uint32_t& row : block.row) row = weigh(job.weights, 0, row);
  }
  return block;
}

WARPENC_FN int bi_weight(const FrameJob& job, Mv past, Mv future) { return job.bi_weights[past.ref()][future.ref()]; }

// Eight lanes take a quadrant.
WARPENC_FN void predict_inter(auto& team, const FrameJob& job, const MbPlace& mb, const Motion& motion, MbPixels& out) {
  team.each([&](int lane) {
    const int quadrant = lane >> 3;
    const Mv past = motion.mv[0][quadrant];
    const Mv future = motion.mv[1][quadrant];
    const auto from = [&](int list, Mv vector) {
      return lane_samples(job.layout, job.refs[list][vector.ref()], mb, vector, lane);
    };
    LaneSamples samples = from(!past.used(), past.used() ? past : future);
    if (past.used() && future.used()) {
      const LaneSamples other = from(1, future);
      const int weight = bi_weight(job, past, future);
      samples = {{mix(samples.luma[0], other.luma[0], weight), mix(samples.luma[1], other.luma[1], weight)},
                 mix(samples.chroma, other.chroma, weight)};
    } else if (job.weighted && past.ref() == 0) {
      samples = {{weigh(job.weights, 0, samples.luma[0]), weigh(job.weights, 0, samples.luma[1])},
                 weigh(job.weights, 1 + ((lane >> 2) & 1), samples.chroma)};
    }
    samples.write(lane, out);
  });
}

}  // namespace warpenc::h264
