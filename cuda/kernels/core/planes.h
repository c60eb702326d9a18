// Pictures as callers lay them out, and the packed I420 that passes between the kernels that prepare them.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct InputPlane {
  const uint8_t* samples;
  int64_t pitch;
  int step;  // Bytes from a sample to the next.

  [[nodiscard]] constexpr const uint8_t* at(int x, int y) const { return samples + y * pitch + int64_t{x} * step; }
  // Of a plane at the stream's depth.
  [[nodiscard]] WARPENC_FN int sample(int x, int y) const { return load<Sample>(at(x, y)); }
};

// What to add to a value in 256ths of a level, in place of 128, before it is cut to 8 bits: a 2x2 Bayer pattern. That
// keeps the mean of a gradient that rounding would turn into bands, and leaves a whole level as it is. Of the fine
// patterns, it outlasts coding best.
constexpr int dither_q8(int x, int y) { return 32 + 128 * ((x ^ y) & 1) + 64 * (y & 1); }

// Of luma. The chroma of an odd side is rounded up.
struct Extent {
  int width;
  int height;

  [[nodiscard]] constexpr Extent of_plane(int plane) const {
    return plane == 0 ? *this : Extent{(width + 1) / 2, (height + 1) / 2};
  }
  // Where a plane starts in a packed picture. Plane 3 starts at its end.
  [[nodiscard]] constexpr int start_of(int plane) const {
    return plane == 0 ? 0 : width * height + (plane - 1) * of_plane(1).width * of_plane(1).height;
  }
  constexpr bool operator==(const Extent&) const = default;
};

// The rows of all three planes, counted through. The height must be even.
struct PlaneRow {
  int plane;
  int y;

  static constexpr int count(int height) { return 2 * height; }
  static constexpr PlaneRow of(int index, int height) {
    return index < height ? PlaneRow{0, index} : PlaneRow{index / (height / 2) - 1, index % (height / 2)};
  }
};

}  // namespace warpenc
