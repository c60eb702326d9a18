// Colour as the C API has it.
#pragma once

#include "encoder/colour/conversion.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

// What a frame of a checked format holds. Throws EncoderError with WARPENC_ERROR_ARGUMENT, also if that cannot be
// converted to the stream's colour.
colour::Source read_colour(const warpenc_frame& frame, const Config& config);

warpenc_colour public_colour(const Colour& tags);

}  // namespace warpenc::api
