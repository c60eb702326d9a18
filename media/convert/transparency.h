// Video has no transparency, so what is under it must stay hidden.
#pragma once

#include "media/base/libav.h"

namespace warpenc::media {

// Lays a frame in host memory over black, in its own format. One that is opaque is not written to.
void lay_over_black(AVFrame& frame);

}  // namespace warpenc::media
