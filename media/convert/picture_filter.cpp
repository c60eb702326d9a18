#include "media/convert/picture_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include "media/base/video_format.h"
#include "media/convert/orientation.h"
#include "media/convert/pixel_format.h"
#include "media/convert/transparency.h"

namespace warpenc::media {
namespace {

constexpr double kWhiteNits = 203;  // What BT.2408 takes for the white of SDR.
constexpr double kUsualPeakNits = 1000;

double peak_nits(const AVFrame& frame) {
  const AVFrameSideData* data = av_frame_get_side_data(&frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
  const double stated = data != nullptr ? reinterpret_cast<const AVContentLightMetadata*>(data->data)->MaxCLL : 0;
  return std::max(stated, kUsualPeakNits);
}

// The Moebius curve leaves the darker tones as they are. zscale takes no odd sides with subsampled chroma.
std::string tone_mapping(const AVFrame& frame) {
  const bool odd = (frame.width | frame.height) % 2 != 0;
  const bool rgb = (av_pix_fmt_desc_get(samples_format(frame))->flags & AV_PIX_FMT_FLAG_RGB) != 0;
  return fmt::format(
      "{}zscale=t=linear:npl={}{}{},format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0:peak={:.2f},"
      "zscale=t=bt709:m=bt709:r=tv,format={}",
      odd && !rgb ? "format=yuv444p16le," : "", kWhiteNits,
      frame.color_primaries == AVCOL_PRI_UNSPECIFIED ? ":pin=bt2020:p=bt2020" : "",
      frame.colorspace == AVCOL_SPC_UNSPECIFIED && !rgb ? ":min=bt2020nc" : "", peak_nits(frame) / kWhiteNits,
      odd ? "yuv444p" : "yuv420p");
}

}  // namespace

std::string PictureFilter::filters_for(const AVFrame& frame) {
  std::vector<std::string> steps;
  if (const auto& crop = rules_.crop; crop && crop->whole == Size{frame.width, frame.height}) {
    steps.push_back(fmt::format("crop={}:{}:{}:{}:exact=1", crop->size.width, crop->size.height, crop->corner.width,
                                crop->corner.height));
  }
  if (is_hdr(frame) && avfilter_get_by_name("zscale") != nullptr) {
    listener_.notice("the video is HDR, and is tone-mapped to BT.709");
    steps.push_back(tone_mapping(frame));
  } else if (is_hdr(frame)) {
    listener_.notice(
        "the video is HDR, and this build of libavfilter has no zscale to tone-map it: it stays tagged as HDR, so "
        "players that ignore the tags will show it washed out");
  }
  const std::string turn =
      rules_.turn ? *rules_.turn : Orientation(side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX)).filters;
  if (!turn.empty()) steps.push_back(turn);
  return fmt::format("{}", fmt::join(steps, ","));
}

bool lacks_matrix(const AVFrame& frame) {
  const AVPixelFormat format = samples_format(frame);
  return frame.colorspace == AVCOL_SPC_UNSPECIFIED && !is_rgb(format) && !is_grey(format) && !is_hdr(frame);
}

AvPtr<AVFrame> PictureFilter::apply(AvPtr<AVFrame> frame) {
  if (lacks_matrix(*frame)) frame->colorspace = usual_matrix({frame->width, frame->height});
  if (rules_.has_alpha) lay_over_black(*frame);
  frame = srgb_.convert(std::move(frame));
  const std::string filters = filters_for(*frame);
  if (filters.empty()) return frame;
  frame = on_host(*frame);
  if (!graph_ || filters != filters_ || !graph_->takes(*frame)) graph_.emplace(*frame, AVRational{1, 25}, filters);
  filters_ = filters;
  return graph_->apply(*frame);
}

}  // namespace warpenc::media
