// x264's dialect of the settings, and its way of settling those that contradict each other.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "encoder/config/config.h"

namespace warpenc::settings {

using ValueMap = std::map<std::string, std::string, std::less<>>;

struct Translation {
  enum class Kind { kSetting, kHarmless, kIgnored };  // A harmless key asks for what warpenc does anyway.

  Kind kind = Kind::kSetting;
  std::string key;  // An unknown one comes back as it was.
  std::string value;
};

Translation translate_x264(std::string_view key, std::string_view value);

// Settles the first conflict as x264 would, with a warning. `config` is what the values lead to as they are. Returns
// whether it changed any, since there may be more.
bool settle_as_x264(ValueMap& values, const Config& config, const Log& log);

}  // namespace warpenc::settings
