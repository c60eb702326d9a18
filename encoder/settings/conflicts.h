// Settings that cannot stand together. Each such rule is here once, with the way in which x264 would settle it.
#pragma once

#include <optional>
#include <string>

#include "encoder/settings/x264.h"

namespace warpenc::settings {

struct Conflict {
  enum class Kind { kContradiction, kLack };

  // Takes the place of a key's value, or drops it if empty.
  struct Remedy {
    std::string key;
    const char* reason;
    std::string value{};
  };

  Kind kind;
  std::string key;
  std::string other;  // The key that it contradicts, or what it lacks, in words.
  std::optional<Remedy> remedy{};
};

// `config` is what the values lead to as they are.
std::optional<Conflict> first_conflict(const ValueMap& values, const Config& config);

}  // namespace warpenc::settings
