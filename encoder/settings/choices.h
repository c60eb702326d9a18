// The values that a caller has set, and the Config that they lead to.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "encoder/config/config.h"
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

  // The same with no warnings. If the size is not yet set, a small one stands in for it.
  [[nodiscard]] Config preview() const;
  // What a key's value comes to there.
  [[nodiscard]] std::string get(std::string_view name) const;

  // Takes on the values of `changes`, if they are ones that an open encoder can follow. Else it stays as it was.
  Rate change_rate(const Choices& changes);

 private:
  [[nodiscard]] Config apply() const;
  [[nodiscard]] Choices settled_as_x264(const Log& log) const;
  void check_size(const Config& config) const;
  void check_together(const Config& config) const;
  [[nodiscard]] std::string describe(const std::string& key) const;

  ValueMap values_;
  std::shared_ptr<const std::string> pass_text_;
  bool as_x264_ = false;
  bool checks_kilobits_ = true;        // x264 takes any rate, and ffmpeg has worked its own out from bits.
  std::vector<std::string> warnings_;  // For the open, since the log may not be set yet.
};

}  // namespace warpenc::settings
