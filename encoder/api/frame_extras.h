// Checks and copies what a caller's frame asks for beside its samples.
#pragma once

#include "encoder/frames/frame_request.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

// All but the terms. Throws EncoderError with WARPENC_ERROR_ARGUMENT.
FrameRequest read_extras(const warpenc_frame& frame, const Config& config);

}  // namespace warpenc::api
