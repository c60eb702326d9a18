#include "media/convert/picture_filter.h"

#include <fmt/format.h>

#include <vector>

#include "media/base/video_format.h"
#include "media/convert/linear_light.h"
#include "media/convert/orientation.h"
#include "media/convert/pixel_format.h"
#include "media/convert/transparency.h"

namespace warpenc::media {

std::string PictureFilter::filters_for(const AVFrame& frame) const {
  std::vector<std::string> steps;
  if (const auto& crop = rules_.crop; crop && crop->whole == Size{frame.width, frame.height}) {
    steps.push_back(fmt::format("crop={}:{}:{}:{}:exact=1", crop->size.width, crop->size.height, crop->corner.width,
                                crop->corner.height));
  }
  const std::string turn =
      rules_.turn ? *rules_.turn : Orientation(side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX)).filters;
  if (!turn.empty()) steps.push_back(turn);
  return fmt::format("{}", fmt::join(steps, ","));
}

bool lacks_matrix(const AVFrame& frame) {
  const AVPixelFormat format = samples_format(frame);
  return frame.colorspace == AVCOL_SPC_UNSPECIFIED && !is_rgb(format) && !is_grey(format) && !is_hdr(frame.color_trc);
}

AvPtr<AVFrame> PictureFilter::apply(AvPtr<AVFrame> frame) {
  if (lacks_matrix(*frame)) frame->colorspace = usual_matrix({frame->width, frame->height});
  if (rules_.has_alpha) lay_over_black(*frame);
  if (!rules_.keeps_values) frame = with_srgb_curve(std::move(frame));
  const std::string filters = filters_for(*frame);
  if (filters.empty()) return frame;
  frame = on_host(*frame);
  if (!graph_ || filters != filters_ || !graph_->takes(*frame)) graph_.emplace(*frame, AVRational{1, 25}, filters);
  filters_ = filters;
  return graph_->apply(*frame);
}

}  // namespace warpenc::media
