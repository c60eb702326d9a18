// The presets of MPEG-4.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::mpeg4 {

// Comes before the tunes.
void apply_preset(Preset preset, Config& config);

}  // namespace warpenc::mpeg4
