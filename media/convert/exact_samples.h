// Lets only those frames into a lossless stream that it can give back.
#pragma once

#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

// The least depth of a stream that holds the frame's samples, if any does.
int exact_depth(const AVFrame& frame);

// YUV 4:2:0 comes back as it is. Grey keeps its numbers, at the stream's depth and in full range. Anything else throws,
// as does a number that does not fit. `name` is the input's, for messages.
AvPtr<AVFrame> with_exact_samples(AvPtr<AVFrame> frame, int depth, const std::string& name);

}  // namespace warpenc::media
