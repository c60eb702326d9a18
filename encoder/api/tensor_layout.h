// The checks that a caller's tensor must pass before any pixel is read.
#pragma once

#include "encoder/config/config.h"
#include "encoder/input/picture.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

// Gives the first frame. Throws EncoderError with WARPENC_ERROR_ARGUMENT.
InputPicture read_tensor(const warpenc_tensor& tensor, const Config& config);

}  // namespace warpenc::api
