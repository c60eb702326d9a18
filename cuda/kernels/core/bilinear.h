// Bilinear interpolation at eighths of a sample: H.264's chroma prediction (clause 8.4.2.2.2), and the lookahead's.
#pragma once

#include "cuda/kernels/core/packed.h"

namespace warpenc {

namespace plain {

// Four samples, `dx` and `dy` eighths past `samples`.
WARPENC_FN uint32_t bilinear_row(const uint8_t* samples, int pitch, int dx, int dy) {
  const auto at = [&](int x) {
    const int upper = samples[x] * (8 - dx) + samples[x + 1] * dx;
    const int lower = samples[pitch + x] * (8 - dx) + samples[pitch + x + 1] * dx;
    return (upper * (8 - dy) + lower * dy + 32) >> 6;
  };
  return pack(at(0), at(1), at(2), at(3));
}

}  // namespace plain

namespace tuned {

// Even and odd samples are worked on in pairs, as the halves of a word.
WARPENC_FN uint32_t bilinear_row(const uint8_t* samples, int pitch, int dx, int dy) {
  constexpr uint32_t kEven = 0x00FF00FFU;
  uint32_t even = 0x00200020U;
  uint32_t odd = 0x00200020U;
  WARPENC_UNROLL
  for (int y = 0; y < 2; ++y) {
    const uint32_t here = load_unaligned(samples, y * pitch);
    const uint32_t next = load_next(samples, y * pitch);
    const uint32_t right = dx * (y == 0 ? 8 - dy : dy);
    const uint32_t left = (8 - dx) * (y == 0 ? 8 - dy : dy);
    even += (here & kEven) * left + (next & kEven) * right;
    odd += (next & kEven) * left + ((next >> 8) & kEven) * right;
  }
  return ((even >> 6) & kEven) | ((odd << 2) & ~kEven);
}

}  // namespace tuned

#ifdef WARPENC_SIMD
using simd::bilinear_row;
#else
using tuned::bilinear_row;
#endif

// The block at (x, y) eighths of a sample from `origin`.
WARPENC_FN Block4 bilinear_block(const uint8_t* origin, int pitch, int x, int y) {
  const uint8_t* samples = origin + (y >> 3) * pitch + (x >> 3);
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
