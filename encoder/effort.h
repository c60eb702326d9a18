// The presets: how hard the kernels try.
#pragma once

#include "cuda/kernels/effort.h"

namespace warpenc {

struct Config;

enum class Preset { kUltrafast, kSuperfast, kVeryfast, kFaster, kFast, kMedium, kSlow, kSlower, kVeryslow, kPlacebo };

// Sets the effort, and the defaults of the keys that depend on the preset.
void apply_preset(Preset preset, Config& config);

}  // namespace warpenc
