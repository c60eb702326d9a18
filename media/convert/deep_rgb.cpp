#include "media/convert/deep_rgb.h"

#include <array>
#include <cmath>

#include "media/convert/level_reader.h"
#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotConvert = "cannot convert a frame from RGB";
constexpr int kBits = 24;  // Of the weights' fractions.

struct Plane {
  std::array<int64_t, 3> weights;
  int64_t offset;
};

std::array<Plane, 3> planes_of(AVColorSpace matrix) {
  const bool is_wide = matrix == AVCOL_SPC_BT2020_NCL;
  const double red = is_wide ? 0.2627 : 0.2126;
  const double blue = is_wide ? 0.0593 : 0.0722;
  const double green = 1 - red - blue;
  // `zero` and `span` count levels of 8 bits.
  const auto plane = [](int zero, double span, std::array<double, 3> shares) {
    const auto fixed = [&](double share) { return std::llround(share * span * 256 / kWhiteLevel * (1 << kBits)); };
    return Plane{{fixed(shares[0]), fixed(shares[1]), fixed(shares[2])},
                 (int64_t{zero} << (8 + kBits)) + (1 << (kBits - 1))};
  };
  return {plane(16, 219, {red, green, blue}), plane(128, 112 / (1 - blue), {-red, -green, 1 - blue}),
          plane(128, 112 / (1 - red), {1 - red, -green, -blue})};
}

}  // namespace

bool is_deep_rgb(int format) {
  return is_rgb(format) && has_plain_samples(format) && describe(format).comp[0].depth > 8;
}

AvPtr<AVFrame> deep_rgb_to_yuv(const AVFrame& frame, AVColorSpace matrix) {
  auto result = own(av_frame_alloc());
  result->format = AV_PIX_FMT_YUV444P16;
  result->width = frame.width;
  result->height = frame.height;
  check(av_frame_get_buffer(result.get(), 0), kCannotConvert);
  check(av_frame_copy_props(result.get(), &frame), kCannotConvert);
  result->colorspace = matrix;
  result->color_range = AVCOL_RANGE_MPEG;
  const std::array<Plane, 3> planes = planes_of(matrix);
  std::array<LevelReader, 3> readers{{{frame, 0}, {frame, 1}, {frame, 2}}};
  for (int y = 0; y < frame.height; ++y) {
    const std::array rgb{readers[0].row(y), readers[1].row(y), readers[2].row(y)};
    for (int index = 0; index < 3; ++index) {
      const auto& [weights, offset] = planes[index];
      auto* row = reinterpret_cast<uint16_t*>(result->data[index] + ptrdiff_t{y} * result->linesize[index]);
      for (int x = 0; x < frame.width; ++x)
        row[x] = (weights[0] * rgb[0][x] + weights[1] * rgb[1][x] + weights[2] * rgb[2][x] + offset) >> kBits;
    }
  }
  return result;
}

}  // namespace warpenc::media
