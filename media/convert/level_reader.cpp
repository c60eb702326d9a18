#include "media/convert/level_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

float from_half(uint32_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto size =
      std::ldexp(static_cast<float>((bits & 1023) | (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace

int to_level(float value) { return value > 0 ? static_cast<int>(std::lrint(std::min(value, 1.0F) * kWhiteLevel)) : 0; }

bool has_plain_samples(int format) {
  const AVPixFmtDescriptor& layout = describe(format);
  if (layout.comp[0].depth < 8 || (layout.flags & (AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BAYER)) != 0) return false;
  return (layout.flags & AV_PIX_FMT_FLAG_RGB) != 0 || is_grey(format);
}

LevelReader::LevelReader(const AVFrame& frame, int channel)
    : frame_(frame), component_(is_grey(frame.format) ? 0 : channel), samples_(frame.width) {}

std::span<const uint32_t> LevelReader::row(int y) {
  const AVPixFmtDescriptor& format = describe(frame_.format);
  const int depth = format.comp[component_].depth;
  const bool floats = is_float(frame_.format);
  std::array<const uint8_t*, 4> planes{frame_.data[0], frame_.data[1], frame_.data[2], frame_.data[3]};
  av_read_image_line2(samples_.data(), planes.data(), frame_.linesize, &format, 0, y, component_, frame_.width, 0,
                      sizeof(uint32_t));
  if (!floats && depth == 16) return samples_;
  const float step = 1 / static_cast<float>((uint64_t{1} << depth) - 1);
  for (uint32_t& sample : samples_) {
    sample = to_level(!floats       ? step * static_cast<float>(sample)
                      : depth == 16 ? from_half(sample)
                                    : std::bit_cast<float>(sample));
  }
  return samples_;
}

}  // namespace warpenc::media
