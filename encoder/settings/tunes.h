// x264's tunes, as changes to the defaults that the preset has set.
#pragma once

#include <string_view>

#include "encoder/config/config.h"

namespace warpenc::settings {

// `text` is "none", or names joined by commas or plus signs. Throws BadValue.
void apply_tunes(std::string_view text, Config& config);

}  // namespace warpenc::settings
