// A render's linear light has more shades of dark than the encoder's 10 bits hold, so it gets its curve first.
#pragma once

#include "media/base/libav.h"

namespace warpenc::media {

// RGB or grey in linear light becomes 16-bit sRGB. Any other frame comes back as it is.
AvPtr<AVFrame> with_srgb_curve(AvPtr<AVFrame> frame);

}  // namespace warpenc::media
