// A packed picture, I420 or at 10 bits I010, and ways to compare two.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc::test {

struct Picture {
  Picture(int picture_width, int picture_height, int picture_depth = 8);

  [[nodiscard]] int plane_width(int plane) const { return plane == 0 ? width : width / 2; }
  [[nodiscard]] int plane_height(int plane) const { return plane == 0 ? height : height / 2; }
  [[nodiscard]] const uint8_t* row(int plane, int y) const { return samples.data() + offset(plane, y); }
  [[nodiscard]] uint8_t* row(int plane, int y) { return samples.data() + offset(plane, y); }
  [[nodiscard]] int row_bytes(int plane) const { return plane_width(plane) * (depth == 8 ? 1 : 2); }

  [[nodiscard]] int at(int plane, int x, int y) const;
  void set(int plane, int x, int y, int value);

  // A host frame that points into this picture.
  [[nodiscard]] warpenc_frame frame(int64_t pts) const;

  // The same samples as packed NV12.
  [[nodiscard]] std::vector<uint8_t> nv12() const;

  int width;
  int height;
  int depth;
  std::vector<uint8_t> samples;

 private:
  [[nodiscard]] size_t offset(int plane, int y) const;
};

Picture copy_picture(int width, int height, const uint8_t* const* planes, const int* pitches, int depth = 8);

uint64_t squared_error(const Picture& a, const Picture& b, int plane);

// A failure names the first macroblock in coding order that differs, and its plane.
testing::AssertionResult same_picture(const Picture& actual, const Picture& expected);
testing::AssertionResult same_pictures(const std::vector<Picture>& actual, const std::vector<Picture>& expected);

}  // namespace warpenc::test
