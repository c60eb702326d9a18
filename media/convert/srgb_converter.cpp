#include "media/convert/srgb_converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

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

// As the scale filter names it.
const char* matrix_name(AVColorSpace matrix) {
  if (matrix == AVCOL_SPC_BT2020_NCL || matrix == AVCOL_SPC_BT2020_CL) return "bt2020";
  return matrix == AVCOL_SPC_BT709 ? "bt709" : "bt601";
}

}  // namespace

void SrgbConverter::prepare(std::span<const uint8_t> icc_profile) {
  if (prepared_for_ && std::ranges::equal(*prepared_for_, icc_profile)) return;
  const Curve linear = [](double value) { return value; };
  const IccProfile profile =
      icc_profile.empty() ? IccProfile{{linear, linear, linear}, kSameColours} : read_icc_profile(icc_profile, name_);
  prepared_for_.emplace(icc_profile.begin(), icc_profile.end());
  is_srgb_ = profile.is_srgb();
  if (is_srgb_) return;
  matrix_ = profile.to_srgb;
  to_srgb_.resize(kWhite + 1);
  for (auto& table : to_light_) table.resize(kWhite + 1);
  for (int value = 0; value <= kWhite; ++value) {
    const double share = static_cast<double>(value) / kWhite;
    to_srgb_[value] = to_16_bits(static_cast<float>(srgb_from_linear(share)));
    for (int channel = 0; channel < 3; ++channel)
      to_light_[channel][value] = static_cast<float>(profile.curves[channel](share));
  }
}

AvPtr<AVFrame> SrgbConverter::to_rgb(AvPtr<AVFrame> frame) {
  if (has_plain_samples(frame->format)) return frame;
  const std::string filters =
      fmt::format("scale=flags=bicubic+accurate_rnd+bitexact+full_chroma_int:in_color_matrix={}:in_range={},format={}",
                  matrix_name(frame->colorspace), range_of(*frame) == AVCOL_RANGE_JPEG ? "pc" : "tv",
                  describe(frame->format).comp[0].depth > 8 ? "gbrp16le" : "gbrp");
  if (!rgb_graph_ || filters != rgb_filters_ || !rgb_graph_->takes(*frame))
    rgb_graph_.emplace(*frame, AVRational{1, 25}, filters);
  rgb_filters_ = filters;
  return rgb_graph_->apply(*frame);
}

void SrgbConverter::read_light(const AVFrame& frame, int channel, int y, std::vector<float>& light) {
  const AVPixFmtDescriptor& format = describe(frame.format);
  const int component = is_grey(frame.format) ? 0 : channel;
  const int depth = format.comp[component].depth;
  std::array<const uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  samples_.resize(frame.width);
  av_read_image_line2(samples_.data(), planes.data(), frame.linesize, &format, 0, y, component, frame.width, 0,
                      sizeof(uint32_t));
  const bool floats = is_float(frame.format);
  const float step = 1 / static_cast<float>((uint64_t{1} << depth) - 1);
  light.resize(frame.width);
  std::ranges::transform(samples_, light.begin(), [&](uint32_t sample) {
    const float value = !floats       ? step * static_cast<float>(sample)
                        : depth == 16 ? from_half(sample)
                                      : std::bit_cast<float>(sample);
    return to_light_[channel][to_16_bits(value)];
  });
}

AvPtr<AVFrame> SrgbConverter::convert(AvPtr<AVFrame> frame) {
  const auto profile = side_data(*frame, AV_FRAME_DATA_ICC_PROFILE);
  const bool has_profile = !profile.empty();
  if (is_hdr(*frame) || (!has_profile && frame->color_trc != AVCOL_TRC_LINEAR)) return frame;
  prepare(profile);
  if (is_srgb_) return frame;
  frame = to_rgb(on_host(*frame));

  auto result = own(av_frame_alloc());
  result->format = AV_PIX_FMT_GBRP16;
  result->width = frame->width;
  result->height = frame->height;
  check(av_frame_get_buffer(result.get(), 0), kCannotRecolour);
  check(av_frame_copy_props(result.get(), frame.get()), kCannotRecolour);
  result->color_trc = AVCOL_TRC_UNSPECIFIED;
  result->colorspace = AVCOL_SPC_RGB;
  result->color_range = AVCOL_RANGE_JPEG;
  if (has_profile) result->color_primaries = AVCOL_PRI_BT709;
  std::array<std::vector<float>, 3> light;
  for (int y = 0; y < frame->height; ++y) {
    for (int channel = 0; channel < 3; ++channel) read_light(*frame, channel, y, light[channel]);
    for (int channel = 0; channel < 3; ++channel) {
      const int plane = describe(result->format).comp[channel].plane;
      auto* row = reinterpret_cast<uint16_t*>(result->data[plane] + ptrdiff_t{y} * result->linesize[plane]);
      const auto [red, green, blue] = matrix_[channel];
      for (int x = 0; x < frame->width; ++x)
        row[x] = to_srgb_[to_16_bits(static_cast<float>(red * light[0][x] + green * light[1][x] + blue * light[2][x]))];
    }
  }
  return result;
}

}  // namespace warpenc::media
