// The one table of settings. It feeds parsing, errors and the front ends' help.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "encoder/config/config.h"
#include "warpenc/warpenc.h"

namespace warpenc::settings {

inline constexpr int kMaxDeepQp = kMaxQp + qp_offset_at(10);
inline constexpr int kMaxLongSide = 8192;
inline constexpr int kMaxShortSide = 4320;
inline constexpr int kMaxInputSide = 16384;  // Before cropping and scaling.
inline constexpr int kMaxAspectTerm = 65535;
inline constexpr int kMaxThreads = 1024;

struct Key {
  warpenc_setting_info info;
  void (*apply)(std::string_view text, Config& config);  // Throws BadValue.
  // What the value came to. Null where that is what was given, or else the default.
  std::string (*show)(const Config& config) = nullptr;
};

// In the order in which they apply: the codec, the input, preset, tune, the keys that override those two, profile,
// level.
std::span<const Key> keys();

}  // namespace warpenc::settings
