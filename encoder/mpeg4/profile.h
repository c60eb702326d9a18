// The profiles (Annex G).
#pragma once

#include "encoder/config/config.h"

namespace warpenc::mpeg4 {

enum Profile : uint8_t { kSimple = 0, kAdvancedSimple = 15 };  // The upper half of profile_and_level_indication.

inline constexpr NamedNumber kProfiles[] = {
    {"simple", kSimple}, {"advanced-simple", kAdvancedSimple}, {"asp", kAdvancedSimple}};

inline void keep_to_profile(Config& config) {
  if (config.profile != kSimple) return;
  config.bframes = 0;
  config.quarter_sample = config.mpeg_quant = false;
}

}  // namespace warpenc::mpeg4
