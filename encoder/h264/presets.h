// The presets and the fitted constants of H.264.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::h264 {

// Comes before the tunes, as warpenc::apply_preset does.
void apply_preset(Preset preset, Config& config);

}  // namespace warpenc::h264
