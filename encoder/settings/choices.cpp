#include "encoder/settings/choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "encoder/error.h"
#include "encoder/h264/level.h"
#include "encoder/settings/colour.h"
#include "encoder/settings/keys.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

constexpr const char* kDeviceVariable = "WARPENC_DEVICE";

[[noreturn]] void refuse(const std::string& message) { throw EncoderError(WARPENC_ERROR_SETTING, message); }

// A caller's text may be of any length and hold any bytes, but a message is one short line.
std::string quote(std::string_view text) { return fmt::format("{:?}", text.substr(0, 64)); }

const Key& find_key(std::string_view name) {
  const auto key = std::ranges::find(keys(), name, [](const Key& each) { return each.info.key; });
  if (key == keys().end()) refuse(fmt::format("unknown setting {}", quote(name)));
  return *key;
}

// `source` is the key, or the environment variable that stands in for it.
void apply_value(const Key& key, std::string_view source, std::string_view value, Config& config) {
  try {
    key.apply(value, config);
  } catch (const BadValue& bad) {
    refuse(fmt::format("{} {} {}: use {}", source, quote(value), bad.what(), key.info.values));
  }
}

void apply_environment(Config& config) {
  const char* device = std::getenv(kDeviceVariable);
  if (config.device != DeviceKind::kAuto || device == nullptr || *device == '\0') return;
  apply_value(find_key("device"), kDeviceVariable, device, config);
}

void drop_what_cannot_apply(Config& config, const Log& log) {
  config.bframes = std::min(config.bframes, config.keyint - 1);
  if (config.qp) {
    config.aq_strength_q8 = 0;
    config.propagate = false;
  }
  if (config.colour.matrix == kIdentityMatrix) {  // E.2.1. Files in the wild carry this tag by mistake.
    log(WARPENC_LOG_WARNING, "colormatrix gbr needs 4:4:4, so the matrix is left unspecified");
    config.colour.matrix = kUnspecifiedColour;
  }
}

// Clause A.3.3 allows a slice for every SliceRate macroblocks (Table A-4) that a decoder has time for, which is never
// less than a picture's. Baseline and the levels below 3 have no such limit.
int max_slices(const Config& config) {
  if (config.profile == Profile::kBaseline || config.level < 30) return config.mb_height();
  const int slice_rate = config.level == 30 ? 22 : config.level <= 40 ? 60 : 24;
  return std::clamp(config.mb_width() * config.mb_height() / slice_rate, 1, config.mb_height());
}

}  // namespace

void Choices::set(std::string_view key, std::string_view value) {
  Config scratch;
  apply_value(find_key(key), key, value, scratch);
  values_.insert_or_assign(std::string(key), std::string(value));
}

Config Choices::resolve(const Log& log) const {
  Config config;
  for (const Key& key : keys()) {
    const auto value = values_.find(key.info.key);
    if (value != values_.end()) apply_value(key, key.info.key, value->second, config);
  }
  apply_environment(config);
  check_size(config);
  check_contradictions(config);
  drop_what_cannot_apply(config, log);
  h264::fit_to_level(config, log);
  config.slices = std::min(config.slices, max_slices(config));
  return config;
}

void Choices::check_size(const Config& config) const {
  for (const char* key : {"width", "height"}) {
    if (!values_.contains(key)) refuse(fmt::format("{} must be set: use {}", key, find_key(key).info.values));
  }
  if (config.width % 2 != 0 || config.height % 2 != 0) {
    refuse(fmt::format("the size {}x{} is odd: 4:2:0 needs an even width and height", config.width, config.height));
  }
  if (std::min(config.width, config.height) > kMaxShortSide) {
    refuse(fmt::format("the size {0}x{1} is too large: use at most {2}x{3} or {3}x{2}", config.width, config.height,
                       kMaxLongSide, kMaxShortSide));
  }
}

void Choices::check_contradictions(const Config& config) const {
  if (values_.contains("crf") && values_.contains("qp")) contradict("crf", "qp");
  if (!config.zero_latency) return;
  // The tune promises each frame's packet at once, which no later key may take back.
  if (config.bframes > 0) contradict("tune", "bframes");
  if (config.lookahead > 0) contradict("tune", "rc-lookahead");
  if (config.propagate) contradict("tune", "mbtree");
  if (config.temporal_filter) contradict("tune", "temporal-filter");
}

void Choices::contradict(const std::string& key, const std::string& other) const {
  refuse(fmt::format("{} {} and {} {} contradict each other: drop one", key, quote(values_.at(key)), other,
                     quote(values_.at(other))));
}

}  // namespace warpenc::settings
