#include "media/base/video_format.h"

#include <fmt/core.h>

#include <string>

namespace warpenc::media {
namespace {

std::string text_of(AVRational ratio) { return fmt::format("{}/{}", ratio.num, ratio.den); }

}  // namespace

AVRational storable_aspect(AVRational aspect) {
  if (aspect.num > 0 && aspect.den > 0) av_reduce(&aspect.num, &aspect.den, aspect.num, aspect.den, UINT16_MAX);
  return aspect.num > 0 && aspect.den > 0 ? aspect : AVRational{0, 1};
}

AVColorSpace usual_matrix(Size size) {
  return size.width >= 1280 || size.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}

void describe_input(const VideoFormat& format, Settings& settings) {
  settings.set("width", format.width).set("height", format.height);
  if (format.depth > 8) settings.set("output-depth", format.depth);
  settings.set("fps", text_of(format.fps)).set("timebase", text_of(format.timebase));
  settings.set("sar", text_of(format.sample_aspect));
  if (format.timecodes_in_stream) settings.set("timecodes", true);
  const ColourTags& colour = format.colour;
  settings.set("input-color",
               fmt::format("{}:{}:{}:{}", static_cast<int>(colour.primaries), static_cast<int>(colour.transfer),
                           static_cast<int>(colour.matrix), av_color_range_name(colour.range)));
  // A stream with no such tag is sited left.
  if (colour.chroma_location > AVCHROMA_LOC_LEFT) settings.set("chromaloc", colour.chroma_location - AVCHROMA_LOC_LEFT);
}

}  // namespace warpenc::media
