#include "media/convert/linear_light.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "media/convert/level_reader.h"
#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotRecolour = "cannot convert a frame to sRGB";

// By 16-bit light.
std::vector<uint16_t> make_srgb_table() {
  std::vector<uint16_t> table(kWhiteLevel + 1);
  for (int value = 0; value <= kWhiteLevel; ++value) {
    const double light = static_cast<double>(value) / kWhiteLevel;
    table[value] =
        to_level(static_cast<float>(light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055));
  }
  return table;
}

void convert_channel(const AVFrame& frame, int channel, AVFrame& result) {
  static const std::vector<uint16_t> kSrgb = make_srgb_table();
  const int plane = describe(result.format).comp[channel].plane;
  LevelReader reader(frame, channel);
  for (int y = 0; y < frame.height; ++y) {
    auto* row = reinterpret_cast<uint16_t*>(result.data[plane] + ptrdiff_t{y} * result.linesize[plane]);
    std::ranges::transform(reader.row(y), row, [](uint32_t light) { return kSrgb[light]; });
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
