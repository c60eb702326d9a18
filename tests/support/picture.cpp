#include "tests/support/picture.h"

#include <algorithm>
#include <array>

#include "warpenc/warpenc.hpp"

namespace warpenc::test {
namespace {

testing::AssertionResult same_macroblock(const Picture& actual, const Picture& expected, int mb_x, int mb_y) {
  constexpr std::array kPlaneNames{"Y", "Cb", "Cr"};
  for (int plane = 0; plane < 3; ++plane) {
    const int size = plane == 0 ? 16 : 8;
    for (int y = mb_y * size; y < std::min((mb_y + 1) * size, actual.plane_height(plane)); ++y) {
      for (int x = mb_x * size; x < std::min((mb_x + 1) * size, actual.plane_width(plane)); ++x) {
        const int got = actual.at(plane, x, y);
        const int wanted = expected.at(plane, x, y);
        if (got == wanted) continue;
        return testing::AssertionFailure()
               << "plane " << kPlaneNames[plane] << ", macroblock (" << mb_x << ", " << mb_y << "), sample ("
               << x % size << ", " << y % size << "): " << got << " instead of " << wanted;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

Picture::Picture(int picture_width, int picture_height, int picture_depth)
    : width(picture_width),
      height(picture_height),
      depth(picture_depth),
      samples(size_t{3} * row_bytes(0) * height / 2) {}

int Picture::at(int plane, int x, int y) const {
  const uint8_t* bytes = row(plane, y);
  return depth == 8 ? bytes[x] : bytes[2 * x] | bytes[2 * x + 1] << 8;
}

void Picture::set(int plane, int x, int y, int value) {
  row(plane, y)[depth == 8 ? x : 2 * x] = static_cast<uint8_t>(value);
  if (depth > 8) row(plane, y)[2 * x + 1] = static_cast<uint8_t>(value >> 8);
}

size_t Picture::offset(int plane, int y) const {
  const size_t luma = size_t{1} * row_bytes(0) * height;
  return (plane == 0 ? 0 : luma + (plane - 1) * (luma / 4)) + size_t{1} * y * row_bytes(plane);
}

warpenc_frame Picture::frame(int64_t pts) const {
  auto result = sized<warpenc_frame>();
  result.format = depth == 8 ? WARPENC_FORMAT_I420 : WARPENC_FORMAT_I010;
  result.width = width;
  result.height = height;
  result.pts = pts;
  for (int plane = 0; plane < 3; ++plane) {
    result.planes[plane] = const_cast<uint8_t*>(row(plane, 0));
    result.pitches[plane] = row_bytes(plane);
  }
  return result;
}

std::vector<uint8_t> Picture::nv12() const {
  std::vector<uint8_t> result(row(0, 0), row(1, 0));
  for (int i = 0; i < width * height / 4; ++i) {
    result.push_back(row(1, 0)[i]);
    result.push_back(row(2, 0)[i]);
  }
  return result;
}

Picture copy_picture(int width, int height, const uint8_t* const* planes, const int* pitches, int depth) {
  Picture picture(width, height, depth);
  for (int plane = 0; plane < 3; ++plane) {
    for (int y = 0; y < picture.plane_height(plane); ++y) {
      std::copy_n(planes[plane] + y * pitches[plane], picture.row_bytes(plane), picture.row(plane, y));
    }
  }
  return picture;
}

uint64_t squared_error(const Picture& a, const Picture& b, int plane) {
  uint64_t sum = 0;
  for (int i = 0; i < a.plane_width(plane) * a.plane_height(plane); ++i) {
    const int difference = a.at(plane, i, 0) - b.at(plane, i, 0);
    sum += difference * difference;
  }
  return sum;
}

testing::AssertionResult same_picture(const Picture& actual, const Picture& expected) {
  if (actual.width != expected.width || actual.height != expected.height) {
    return testing::AssertionFailure() << actual.width << "x" << actual.height << " instead of " << expected.width
                                       << "x" << expected.height;
  }
  if (actual.depth != expected.depth)
    return testing::AssertionFailure() << actual.depth << " bits instead of " << expected.depth;
  if (actual.samples == expected.samples) return testing::AssertionSuccess();
  for (int mb_y = 0; mb_y * 16 < actual.height; ++mb_y) {
    for (int mb_x = 0; mb_x * 16 < actual.width; ++mb_x) {
      if (auto result = same_macroblock(actual, expected, mb_x, mb_y); !result) return result;
    }
  }
  return testing::AssertionFailure() << "the buffers differ in length";
}

testing::AssertionResult same_pictures(const std::vector<Picture>& actual, const std::vector<Picture>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " frames instead of " << expected.size();
  }
  for (size_t frame = 0; frame < actual.size(); ++frame) {
    if (const auto result = same_picture(actual[frame], expected[frame]); !result) {
      return testing::AssertionFailure() << "frame " << frame << ", " << result.message();
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace warpenc::test
