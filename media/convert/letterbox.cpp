#include "media/convert/letterbox.h"

#include <algorithm>
#include <array>
#include <cmath>

extern "C" {
#include <libavutil/imgutils.h>
}

namespace warpenc::media {

double shape_of(const AVFrame& frame) {
  const AVRational pixel = frame.sample_aspect_ratio;
  return (pixel.num > 0 && pixel.den > 0 ? av_q2d(pixel) : 1) * frame.width / frame.height;
}

Size fit_inside(Size whole, double whole_shape, double shape) {
  constexpr double kUnnoticed = 1.03;  // As between 704 and 720 samples for one picture.
  const auto part = [](int side, double share) {
    return std::min(side, 2 * std::max(1, static_cast<int>(std::lround(side * share / 2))));
  };
  if (shape > kUnnoticed * whole_shape) whole.height = part(whole.height, whole_shape / shape);
  if (whole_shape > kUnnoticed * shape) whole.width = part(whole.width, shape / whole_shape);
  return whole;
}

void copy_to_middle(const AVFrame& picture, AVFrame& whole, AVColorRange range) {
  const int left = (whole.width - picture.width) / 4 * 2;
  const int top = (whole.height - picture.height) / 4 * 2;
  const auto format = static_cast<AVPixelFormat>(whole.format);
  const std::array<ptrdiff_t, 4> pitches{whole.linesize[0], whole.linesize[1], whole.linesize[2]};
  check(av_image_fill_black(whole.data, pitches.data(), format, range, whole.width, whole.height), "cannot add bars");
  for (int plane = 0; plane < 3; ++plane) {
    const auto rows = [plane](int height) { return plane == 0 ? height : (height + 1) / 2; };
    const auto bytes = [&](int width) { return av_image_get_linesize(format, width, plane); };
    av_image_copy_plane(whole.data[plane] + rows(top) * pitches[plane] + bytes(left), whole.linesize[plane],
                        picture.data[plane], picture.linesize[plane], bytes(picture.width), rows(picture.height));
  }
}

}  // namespace warpenc::media
