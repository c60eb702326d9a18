// The presets of H.264.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::h264 {

// Comes before the tunes.
void apply_preset(Preset preset, Config& config);
void suit_to_lossless(Config& config);

}  // namespace warpenc::h264
