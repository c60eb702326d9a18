// A reference as motion compensation reads it: luma at whole and half samples, and chroma. Luma from these planes is
// H.264's prediction (clause 8.4.2.2.1), and near enough to MPEG-4's for searching.
#pragma once

#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/core/vector.h"

namespace warpenc {

// The planes are cut into upright strips. A GPU's cache serves a load at once only if its lanes read near each other
// and from different banks, and in a wide picture each row of a block is far from the next. A strip repeats the first
// word of the one after it, so any block of 4x4 lies in one.
//
// Each column of luma has four strips: whole samples, and the half-sample positions to the right, below, and both.
// Chroma's strips come last, each with Cb above Cr.
struct Strips {
  static constexpr int kWidth = 64;
  static constexpr int kPitch = kWidth + 4;
  static constexpr int kPad = 16;  // Of luma, on every side.

  int luma_columns;
  int rows;

  static constexpr Strips of(const Layout& layout) {
    return {divide_up(16 * layout.mb_width + 2 * kPad, kWidth), 16 * layout.mb_height + 2 * kPad};
  }
  [[nodiscard]] constexpr int chroma_columns() const { return (luma_columns + 1) / 2; }
  [[nodiscard]] constexpr int strip_samples() const { return kPitch * rows; }
  static constexpr size_t bytes_for(const Layout& layout) {
    const Strips strips = of(layout);
    return layout.bytes_of(size_t{1} * (4 * strips.luma_columns + strips.chroma_columns()) * strips.strip_samples());
  }

  // These count from the corner of the padding: luma in half samples, and chroma in whole ones.
  [[nodiscard]] constexpr int luma_offset(unsigned x, unsigned y) const {
    return static_cast<int>((x / (2 * kWidth) * 4 + x % 2 + y % 2 * 2) * strip_samples() + y / 2 * kPitch +
                            x / 2 % kWidth);
  }
  [[nodiscard]] constexpr int chroma_offset(int plane, unsigned x, unsigned y) const {
    return static_cast<int>((4 * luma_columns + x / kWidth) * strip_samples() +
                            ((plane - 1) * (rows >> 1) + y) * kPitch + x % kWidth);
  }
};

// A quarter-sample position is the mean of two points of the half-sample grid, which may be the same one.
struct LumaTaps {
  int first;  // From the start of the planes.
  int second;
};

// For a block of at most 4x4 at (x, y). Far outside the picture all samples along an axis are equal, so clamping the
// position into the padding is exact.
WARPENC_FN LumaTaps luma_taps(const Layout& layout, Mv vector, int x, int y) {
  constexpr int kPad = 4 * Strips::kPad;
  const int qx = clamp(4 * x + kPad + vector.x(), 0, 64 * layout.mb_width + kPad + 32);
  const int qy = clamp(4 * y + kPad + vector.y(), 0, 64 * layout.mb_height + kPad + 32);
  const Strips strips = Strips::of(layout);
  // Of the two diagonals, H.264 takes the one that avoids the whole and the central positions.
  const int falling = ((qx ^ qy) >> 1) & 1;
  return {strips.luma_offset((qx + 1 - falling) >> 1, qy >> 1), strips.luma_offset((qx + falling) >> 1, (qy + 1) >> 1)};
}

WARPENC_FN Block4 block_at_taps(const Sample* planes, LumaTaps taps) {
  return mix(load_block(planes + taps.first, Strips::kPitch), load_block(planes + taps.second, Strips::kPitch), 32);
}

}  // namespace warpenc
