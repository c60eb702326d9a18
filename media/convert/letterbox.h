// Pictures of another shape than the video's get black bars, and are not stretched.
#pragma once

#include "media/base/libav.h"

namespace warpenc::media {

// Its width over its height, as it is shown.
double shape_of(const AVFrame& frame);

// The part of `whole`, whose shape is `whole_shape`, that a picture of this shape fills.
Size fit_inside(Size whole, double whole_shape, double shape);

// Both are planar 4:2:0 of the same depth.
void copy_to_middle(const AVFrame& picture, AVFrame& whole, AVColorRange range);

}  // namespace warpenc::media
