// A macroblock's prediction from one reference, a lane's share at a time: luma from the half-sample planes, and chroma
// bilinearly in eighths. H.264 predicts exactly so (clause 8.4.2.2), and the temporal filter does the same.
#pragma once

#include "cuda/kernels/core/bilinear.h"
#include "cuda/kernels/motion/half_planes.h"

namespace warpenc {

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

WARPENC_FN LaneSamples lane_samples(const Layout& layout, const uint8_t* reference, const MbPlace& mb, Mv vector,
                                    int lane) {
  const int quadrant = lane >> 3;
  LaneSamples result;
  const LumaTaps taps = luma_taps(layout, reference, vector, 16 * mb.x + block_x(lane >> 1),
                                  16 * mb.y + block_y(lane >> 1) + 2 * (lane & 1));
  WARPENC_UNROLL
  for (int y = 0; y < 2; ++y) {
    result.luma[y] =
        average(load_unaligned(taps.first, y * layout.pitch), load_unaligned(taps.second, y * layout.pitch));
  }
  const int x = clamp(8 * (8 * mb.x + block_x(quadrant)) + vector.x(), -64, 64 * layout.mb_width);
  const int y = clamp(8 * (8 * mb.y + block_y(quadrant) + (lane & 3)) + vector.y(), -64, 64 * layout.mb_height);
  const uint8_t* chroma = reference + layout.offset(1 + ((lane >> 2) & 1), x >> 3, y >> 3);
  result.chroma = bilinear_row(chroma, layout.pitch_of(1), x & 7, y & 7);
  return result;
}

}  // namespace warpenc
