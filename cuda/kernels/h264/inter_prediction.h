// Samples from the references (clause 8.4.2).
#pragma once

#include "cuda/kernels/bilinear.h"
#include "cuda/kernels/h264/frame_job.h"
#include "cuda/kernels/half_planes.h"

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

// Two rows of a luma block and one of a chroma block: a 32nd of a macroblock.
struct LaneSamples {
  uint32_t luma[2];
  uint32_t chroma;

  static WARPENC_FN LaneSamples read(int lane, const MbPixels& in) {
    const uint32_t* rows = in.block[lane >> 1].row + 2 * (lane & 1);
    return {{rows[0], rows[1]}, in.block[kLumaBlocks + (lane & 4) + (lane >> 3)].row[lane & 3]};
  }
  WARPENC_FN void write(int lane, MbPixels& out) const {
    out.block[lane >> 1].row[2 * (lane & 1)] = luma[0];
    out.block[lane >> 1].row[2 * (lane & 1) + 1] = luma[1];
    out.block[kLumaBlocks + (lane & 4) + (lane >> 3)].row[lane & 3] = chroma;
  }
};

WARPENC_FN LaneSamples lane_samples(const FrameJob& job, const MbPlace& mb, int list, Mv vector, int lane) {
  const Layout& layout = job.layout;
  const int quadrant = lane >> 3;
  LaneSamples result;
  const LumaTaps taps = luma_taps(layout, job.refs[list][vector.ref()], vector, 16 * mb.x + block_x(lane >> 1),
                                  16 * mb.y + block_y(lane >> 1) + 2 * (lane & 1));
  WARPENC_UNROLL
  for (int y = 0; y < 2; ++y) {
    result.luma[y] =
        average(load_unaligned(taps.first, y * layout.pitch), load_unaligned(taps.second, y * layout.pitch));
  }
  const int x = clamp(8 * (8 * mb.x + block_x(quadrant)) + vector.x(), -64, 64 * layout.mb_width);
  const int y = clamp(8 * (8 * mb.y + block_y(quadrant) + (lane & 3)) + vector.y(), -64, 64 * layout.mb_height);
  const uint8_t* chroma = job.refs[list][vector.ref()] + layout.offset(1 + ((lane >> 2) & 1), x >> 3, y >> 3);
  result.chroma = bilinear_row(chroma, layout.pitch_of(1), x & 7, y & 7);
  return result;
}

// Eight lanes take a quadrant.
WARPENC_FN void predict_inter(auto& team, const FrameJob& job, const MbPlace& mb, const Motion& motion, MbPixels& out) {
  team.each([&](int lane) {
    const int quadrant = lane >> 3;
    const Mv past = motion.mv[0][quadrant];
    const Mv future = motion.mv[1][quadrant];
    LaneSamples samples = lane_samples(job, mb, !past.used(), past.used() ? past : future, lane);
    if (past.used() && future.used()) {
      const LaneSamples other = lane_samples(job, mb, 1, future, lane);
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
