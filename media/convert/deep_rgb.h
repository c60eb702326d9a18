// swscale takes deep RGB for 8-bit values with a fraction, and so makes it up to 0.4% too bright. That is three levels
// of a 10-bit stream, so the matrix is applied here.
#pragma once

#include "media/base/libav.h"

namespace warpenc::media {

bool is_deep_rgb(int format);

// As 16-bit YUV 4:4:4 in limited range. The matrix is BT.709's or BT.2020's.
AvPtr<AVFrame> deep_rgb_to_yuv(const AVFrame& frame, AVColorSpace matrix);

}  // namespace warpenc::media
