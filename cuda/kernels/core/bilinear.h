// Bilinear interpolation at eighths of a sample: H.264's chroma prediction (clause 8.4.2.2.2), and the lookahead's.
#pragma once

#include "cuda/kernels/core/packed.h"

namespace warpenc {

namespace plain {

// Four samples, `dx` and `dy` eighths past `samples`.
WARPENC_FN Row4 bilinear_row(const Sample* samples, int pitch, int dx, int dy) {
  const auto at = [&](int x) {
    const int upper = samples[x] * (8 - dx) + samples[x + 1] * dx;
    const int lower = samples[pitch + x] * (8 - dx) + samples[pitch + x + 1] * dx;
    return (upper * (8 - dy) + lower * dy + 32) >> 6;
  };
  return row_of(at(0), at(1), at(2), at(3));
}

}  // namespace plain

namespace tuned {

WARPENC_FN Row4 bilinear_row(const Sample* samples, int pitch, int dx, int dy) {
  SumOf64ths sum;
  WARPENC_UNROLL
  for (int y = 0; y < 2; ++y) {
    const int share = y == 0 ? 8 - dy : dy;
    sum.add_with_next(load_unaligned(samples, y * pitch), (8 - dx) * share, load_next(samples, y * pitch), dx * share);
  }
  return sum.rounded();
}

}  // namespace tuned

#ifdef WARPENC_SIMD
using simd::bilinear_row;
#else
using tuned::bilinear_row;
#endif

// The block at (x, y) eighths of a sample from `origin`.
WARPENC_FN Block4 bilinear_block(const Sample* origin, int pitch, int x, int y) {
  const Sample* samples = origin + (y >> 3) * pitch + (x >> 3);
#ifdef WARPENC_SIMD
  return simd::bilinear_block(samples, pitch, x & 7, y & 7);
#else
  Block4 block;
  WARPENC_UNROLL
  for (int row = 0; row < 4; ++row) block.row[row] = bilinear_row(samples + row * pitch, pitch, x & 7, y & 7);
  return block;
#endif
}

}  // namespace warpenc
