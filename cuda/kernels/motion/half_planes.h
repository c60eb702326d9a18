// Luma from the half-sample planes of a reference. This is H.264's prediction (clause 8.4.2.2.1), and near enough to
// MPEG-4's for searching.
#pragma once

#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/core/vector.h"

namespace warpenc {

// A quarter-sample position is the mean of two points of the half-sample grid, which may be the same one.
struct LumaTaps {
  const uint8_t* first;
  const uint8_t* second;
};

// For a block of at most 4x4 at (x, y). Far outside the picture all samples along an axis are equal, so clamping the
// position into the padding is exact.
WARPENC_FN LumaTaps luma_taps(const Layout& layout, const uint8_t* picture, Mv vector, int x, int y) {
  const int qx = clamp(4 * x + vector.x(), -64, 64 * layout.mb_width + 32);
  const int qy = clamp(4 * y + vector.y(), -64, 64 * layout.mb_height + 32);
  const auto at = [&](int hx, int hy) {
    return ((hx & 1) + 2 * (hy & 1)) * layout.luma_bytes + (hy >> 1) * layout.pitch + (hx >> 1);
  };
  // Of the two diagonals, H.264 takes the one that avoids the whole and the central positions.
  const int falling = ((qx ^ qy) >> 1) & 1;
  return {picture + at((qx + 1 - falling) >> 1, qy >> 1), picture + at((qx + falling) >> 1, (qy + 1) >> 1)};
}

WARPENC_FN Block4 block_from_planes(const Layout& layout, const uint8_t* picture, Mv vector, int x, int y) {
  const LumaTaps taps = luma_taps(layout, picture, vector, x, y);
  const Block4 block = load_block(taps.first, layout.pitch);
  return taps.first == taps.second ? block : mix(block, load_block(taps.second, layout.pitch), 32);
}

}  // namespace warpenc
