// The values that a caller has set, and the Config that they lead to.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "encoder/config.h"
#include "encoder/settings/x264.h"

namespace warpenc::settings {

// Throws EncoderError with WARPENC_ERROR_SETTING.
class Choices {
 public:
  // Checks the value on its own. A refused value leaves the earlier one in place.
  void set(std::string_view key, std::string_view value);
  void set_as_x264(std::string_view key, std::string_view value);
  void set_pass_text(std::string_view text) { pass_text_ = std::make_shared<std::string>(text); }

  // Applies the values in the table's order, checks them against each other and fits them to a level.
  [[nodiscard]] Config resolve(const Log& log) const;

  // Takes on the values of `changes`, if they are ones that an open encoder can follow. Else it stays as it was.
  Rate change_rate(const Choices& changes);

 private:
  [[nodiscard]] Config apply() const;
  [[nodiscard]] Choices settled_as_x264(const Log& log) const;
  void check_size(const Config& config) const;
  void check_codec(const Config& config) const;
  void check_contradictions(const Config& config) const;
  void settle_rate(Config& config, const Log& log) const;
  [[nodiscard]] std::string describe(const std::string& key) const;
  [[noreturn]] void contradict(const std::string& key, const std::string& other) const;

  ValueMap values_;
  std::shared_ptr<const std::string> pass_text_;
  bool as_x264_ = false;
  bool checks_kilobits_ = true;        // x264 takes any rate, and ffmpeg has worked its own out from bits.
  std::vector<std::string> warnings_;  // For the open, since the log may not be set yet.
};

}  // namespace warpenc::settings
