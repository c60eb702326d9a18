// HDR's static metadata, in x264's notation. The readers throw BadValue, and give nothing for "none".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoder/config/config.h"

namespace warpenc::settings {

// G(x,y)B(x,y)R(x,y)WP(x,y)L(max,min)
std::optional<MasteringDisplay> read_mastering_display(std::string_view text);
std::string text_of(const std::optional<MasteringDisplay>& display);

// MAXCLL,MAXFALL
std::optional<LightLevels> read_light_levels(std::string_view text);
std::string text_of(const std::optional<LightLevels>& levels);

}  // namespace warpenc::settings
