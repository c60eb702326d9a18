// Flat patches of known colour, worked out from the standards' formulas apart from the encoder's own.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "tests/support/encode.h"

namespace warpenc::test {

using Colour3 = std::array<double, 3>;

// From R'G'B' of 0 to 1 to YCbCr in 8-bit levels. `matrix` is 1, 6 or 9.
Colour3 ycbcr_of(const Colour3& rgb, int matrix, bool full_range = false);

// What a BT.1886 display with a white of 203 nits shows for BT.709's R'G'B', as BT.2100's YCbCr in 8-bit levels.
// Values above 1 are highlights.
Colour3 as_pq(const Colour3& rgb);
Colour3 as_hlg(const Colour3& rgb);

// A host frame in any format, whose planes start at odd addresses.
class PaintedFrame {
 public:
  // `level` gives the sample of a plane at x and y, in 8-bit levels.
  PaintedFrame(warpenc_format format, int width, int height, const std::function<double(int, int, int)>& level);
  // A row of 16x16 patches.
  PaintedFrame(warpenc_format format, const std::vector<Colour3>& patches);
  PaintedFrame(const PaintedFrame&) = delete;
  PaintedFrame& operator=(const PaintedFrame&) = delete;

  warpenc_frame frame = sized<warpenc_frame>();

 private:
  std::array<std::vector<uint8_t>, 3> planes_;
};

// At a QP that keeps flat patches as they are.
Stream encode_finely(std::vector<warpenc_frame> frames, const Options& options);

// The mean of a patch's middle.
Colour3 patch_of(const Picture& picture, int index);

testing::AssertionResult shows(const Picture& picture, const std::vector<Colour3>& patches, double tolerance = 1.5);

}  // namespace warpenc::test
