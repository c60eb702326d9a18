#include "media/convert/letterbox.h"

#include <algorithm>
#include <cmath>
#include <cstring>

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

void copy_to_middle(const AVFrame& picture, AVFrame& whole, bool full_range) {
  const int left = (whole.width - picture.width) / 4 * 2;
  const int top = (whole.height - picture.height) / 4 * 2;
  for (int plane = 0; plane < 3; ++plane) {
    const auto in_plane = [plane](int length) { return plane == 0 ? length : (length + 1) / 2; };
    const ptrdiff_t pitch = whole.linesize[plane];
    std::memset(whole.data[plane], plane > 0 ? 128 : full_range ? 0 : 16, pitch * in_plane(whole.height));
    av_image_copy_plane(whole.data[plane] + in_plane(top) * pitch + in_plane(left), whole.linesize[plane],
                        picture.data[plane], picture.linesize[plane], in_plane(picture.width),
                        in_plane(picture.height));
  }
}

}  // namespace warpenc::media
