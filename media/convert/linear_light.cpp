#include "media/convert/linear_light.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

constexpr int kWhite = 65535;
constexpr const char* kCannotRecolour = "cannot convert a frame to sRGB";

// What is brighter than white is clipped, and NaN is black.
int to_16_bits(float value) { return value > 0 ? static_cast<int>(std::lrint(std::min(value, 1.0F) * kWhite)) : 0; }

float from_half(uint32_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto size =
      std::ldexp(static_cast<float>((bits & 1023) | (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

bool has_plain_samples(int format) {
  const AVPixFmtDescriptor& layout = describe(format);
  if (layout.comp[0].depth < 8 || (layout.flags & (AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BAYER)) != 0) return false;
  return (layout.flags & AV_PIX_FMT_FLAG_RGB) != 0 || is_grey(format);
}

// By 16-bit light.
std::vector<uint16_t> make_srgb_table() {
  std::vector<uint16_t> table(kWhite + 1);
  for (int value = 0; value <= kWhite; ++value) {
    const double light = static_cast<double>(value) / kWhite;
    table[value] =
        to_16_bits(static_cast<float>(light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055));
  }
  return table;
}

void convert_channel(const AVFrame& frame, int channel, AVFrame& result) {
  static const std::vector<uint16_t> kSrgb = make_srgb_table();
  const AVPixFmtDescriptor& format = describe(frame.format);
  const int component = is_grey(frame.format) ? 0 : channel;
  const int depth = format.comp[component].depth;
  const bool floats = is_float(frame.format);
  const float step = 1 / static_cast<float>((uint64_t{1} << depth) - 1);
  const int plane = describe(result.format).comp[channel].plane;
  std::array<const uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::vector<uint32_t> samples(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    av_read_image_line2(samples.data(), planes.data(), frame.linesize, &format, 0, y, component, frame.width, 0,
                        sizeof(uint32_t));
    auto* row = reinterpret_cast<uint16_t*>(result.data[plane] + ptrdiff_t{y} * result.linesize[plane]);
    std::ranges::transform(samples, row, [&](uint32_t sample) {
      const float light = !floats       ? step * static_cast<float>(sample)
                          : depth == 16 ? from_half(sample)
                                        : std::bit_cast<float>(sample);
      return kSrgb[to_16_bits(light)];
    });
  }
}

}  // namespace

AvPtr<AVFrame> with_srgb_curve(AvPtr<AVFrame> frame) {
  const bool has_profile = !side_data(*frame, AV_FRAME_DATA_ICC_PROFILE).empty();  // Which has a curve of its own.
  if (frame->color_trc != AVCOL_TRC_LINEAR || has_profile || !has_plain_samples(frame->format)) return frame;
  auto result = own(av_frame_alloc());
  result->format = AV_PIX_FMT_GBRP16;
  result->width = frame->width;
  result->height = frame->height;
  check(av_frame_get_buffer(result.get(), 0), kCannotRecolour);
  check(av_frame_copy_props(result.get(), frame.get()), kCannotRecolour);
  result->color_trc = AVCOL_TRC_UNSPECIFIED;
  result->colorspace = AVCOL_SPC_RGB;
  result->color_range = AVCOL_RANGE_JPEG;
  for (int channel = 0; channel < 3; ++channel) convert_channel(*frame, channel, *result);
  return result;
}

}  // namespace warpenc::media
