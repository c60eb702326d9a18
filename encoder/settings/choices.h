// The values that a caller has set, and the Config that they lead to.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "encoder/config.h"

namespace warpenc::settings {

// Throws EncoderError with WARPENC_ERROR_SETTING.
class Choices {
 public:
  // Checks the value on its own. A refused value leaves the earlier one in place.
  void set(std::string_view key, std::string_view value);

  // Applies the values in the table's order, checks them against each other and fits them to a level.
  [[nodiscard]] Config resolve(const Log& log) const;

 private:
  void check_size(const Config& config) const;
  void check_contradictions(const Config& config) const;
  [[noreturn]] void contradict(const std::string& key, const std::string& other) const;

  // These defaults are worked out by their keys; the rest stand in Config.
  std::map<std::string, std::string, std::less<>> values_{
      {"preset", "medium"}, {"min-keyint", "auto"}, {"slices", "auto"}};
};

}  // namespace warpenc::settings
