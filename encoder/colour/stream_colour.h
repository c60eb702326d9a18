// Decides the colour of the stream: that of its input, unless players would show that wrong.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::colour {

// `preferred`, with each tag that it leaves unspecified taken from `fallback`.
Colour filled_in(Colour preferred, const Colour& fallback);

// On entry `config.colour` holds the colour keys, which override the input's description and are never converted away.
// Leaves the stream's tags there, and what the frames hold in `config.input_colour`. Throws EncoderError with
// WARPENC_ERROR_SETTING if the one cannot be converted to the other.
void settle(Config& config, const Log& log);

}  // namespace warpenc::colour
