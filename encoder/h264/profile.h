// The profiles (clause A.2).
#pragma once

#include "encoder/config/config.h"

namespace warpenc::h264 {

enum Profile : uint8_t { kBaseline = 66, kMain = 77, kHigh = 100 };  // profile_idc

inline constexpr NamedNumber kProfiles[] = {{"baseline", kBaseline}, {"main", kMain}, {"high", kHigh}};

inline void keep_to_profile(Config& config) {
  if (config.profile != kHigh) config.transform_8x8 = false;
  if (config.profile != kBaseline) return;
  config.cabac = false;
  config.bframes = 0;
  config.weighted_p = false;
  config.weighted_b = false;
}

inline Profile lowest_profile(const Config& config) {
  if (config.transform_8x8) return kHigh;
  return config.cabac || config.bframes > 0 || config.weighted_p ? kMain : kBaseline;
}

}  // namespace warpenc::h264
