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

  // Takes on the values of `changes`, if they are ones that an open encoder can follow. Else it stays as it was.
  Rate change_rate(const Choices& changes);

 private:
  void check_size(const Config& config) const;
  void check_contradictions(const Config& config) const;
  void settle_rate(Config& config, const Log& log) const;
  [[nodiscard]] std::string describe(const std::string& key) const;
  [[noreturn]] void contradict(const std::string& key, const std::string& other) const;

  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace warpenc::settings
