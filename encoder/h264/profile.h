// The profiles (clause A.2).
#pragma once

#include "encoder/config/config.h"

namespace warpenc::h264 {

// profile_idc. Each has the tools that we use of those before it.
enum Profile : uint8_t { kBaseline = 66, kMain = 77, kHigh = 100, kHigh10 = 110, kHigh422 = 122, kHigh444 = 244 };

inline constexpr NamedNumber kProfiles[] = {{"baseline", kBaseline}, {"main", kMain},       {"high", kHigh},
                                            {"high10", kHigh10},     {"high422", kHigh422}, {"high444", kHigh444}};

inline void keep_to_profile(Config& config) {
  if (config.profile < kHigh) config.transform_8x8 = false;
  if (config.profile != kBaseline) return;
  config.cabac = false;
  config.bframes = 0;
  config.weighted_p = false;
  config.weighted_b = false;
}

inline Profile lowest_profile(const Config& config) {
  if (config.lossless) return kHigh444;
  if (config.depth > 8) return kHigh10;
  if (config.transform_8x8) return kHigh;
  return config.cabac || config.bframes > 0 || config.weighted_p ? kMain : kBaseline;
}

}  // namespace warpenc::h264
