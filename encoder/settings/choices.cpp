#include "encoder/settings/choices.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/codecs/table.h"
#include "encoder/colour/spaces.h"
#include "encoder/colour/stream_colour.h"
#include "encoder/rate/lags.h"
#include "encoder/settings/colour.h"
#include "encoder/settings/conflicts.h"
#include "encoder/settings/keys.h"
#include "encoder/settings/kilobits.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

constexpr const char* kDeviceVariable = "WARPENC_DEVICE";

// These defaults are worked out by their keys; the rest stand in Config.
constexpr std::array kWorkedOutKeys{"codec", "preset", "min-keyint", "slices"};
constexpr std::array kLiveKeys{"crf", "qp", "bitrate", "vbv-maxrate", "vbv-bufsize", "qpmin", "qpmax"};

[[noreturn]] void refuse(const std::string& message) { throw EncoderError(WARPENC_ERROR_SETTING, message); }

// A caller's text may be of any length and hold any bytes, but a message is one short line.
std::string quote(std::string_view text) { return formatted("{:?}", text.substr(0, 64)); }

const Key& find_key(std::string_view name) {
  const auto key = std::ranges::find(keys(), name, [](const Key& each) { return each.info.key; });
  if (key == keys().end()) refuse(formatted("unknown setting {}", quote(name)));
  return *key;
}

// `source` is the key, or the environment variable that stands in for it.
void apply_value(const Key& key, std::string_view source, std::string_view value, Config& config) {
  try {
    key.apply(value, config);
  } catch (const BadValue& bad) {
    refuse(formatted("{} {} {}: use {}", source, quote(value), bad.what(), key.info.values));
  }
}

void apply_environment(Config& config) {
  const char* device = std::getenv(kDeviceVariable);
  if (config.device != DeviceKind::kAuto || device == nullptr || *device == '\0') return;
  apply_value(find_key("device"), kDeviceVariable, device, config);
}

// Nothing may change a sample on its way.
void settle_lossless(const ValueMap& values, Config& config) {
  config.rate.qp = config.rate.min_qp = config.rate.max_qp = -config.qp_offset();
  config.temporal_filter = false;
  config.keep_colour = true;
  // B-frames pay only where they may be coarser than their references.
  if (!values.contains("bframes")) config.bframes = 0;
  // Each reference is one more chance of an exact match.
  if (!values.contains("ref") && config.refs > 1) config.refs = std::min(config.refs + 1, kMaxRefs);
  if (!config.rgb) return;
  // Only grey may come. FFmpeg's scaler reads that back exactly only from BT.601's matrix, which it takes grey to have.
  if (!values.contains("range")) config.colour.full_range = true;
  if (!values.contains("colormatrix")) config.colour.matrix = colour::kBt601Matrix;
}

void drop_what_cannot_apply(Config& config, const Log& log) {
  config.bframes = std::min(config.bframes, config.keyint - 1);
  if (config.rate.buffer > 0) {  // An anchor takes most of its group's bits at once.
    config.bframes = static_cast<int>(std::clamp<double>(rate::buffer_frames(config) / 2 - 0.9, 0, config.bframes));
  }
  if (config.rate.qp) {
    config.aq_strength_q8 = 0;
    config.propagate = false;
  }
  if (config.colour.matrix == kIdentityMatrix) {  // E.2.1. Files in the wild carry this tag by mistake.
    log(WARPENC_LOG_WARNING, "colormatrix gbr needs 4:4:4, so the matrix is left unspecified");
    config.colour.matrix = config.input_colour.matrix = colour::kUnspecified;
  }
}

// Fills in what the keys of rate control imply.
void settle_rate(Config& config, const Log& log) {
  Rate& rate = config.rate;
  if (rate.buffer > 0 && rate.max_bitrate == 0) rate.max_bitrate = rate.bitrate;
  if (rate.max_bitrate > 0 && rate.buffer == 0) {
    log(WARPENC_LOG_WARNING, "vbv-maxrate is set without vbv-bufsize: using a buffer of one second");
    rate.buffer = rate.max_bitrate;
  }
  config.filler |= config.hrd == Hrd::kCbr;
  // Filler comes in whole bytes, and the HRD rounds the size down.
  const auto least = static_cast<int64_t>(static_cast<double>(rate.max_bitrate) * config.frame_seconds()) + 64;
  if (config.filler && rate.buffer < least) {
    log(WARPENC_LOG_WARNING, formatted("with filler, vbv-bufsize must hold more than one frame: using {} bits", least));
    rate.buffer = least;
  }
  if (config.hrd == Hrd::kNone) return;
  rate.max_bitrate -= rate.max_bitrate % config.codec->hrd->rate_unit;
  rate.buffer -= rate.buffer % config.codec->hrd->size_unit;
  rate.bitrate = std::min(rate.bitrate, rate.max_bitrate);
}

void keep_quiet(warpenc_log_level /*level*/, const std::string& /*message*/) {}

}  // namespace

void Choices::set(std::string_view key, std::string_view value) {
  Config scratch;
  scratch.codec = codecs().front();
  try {
    apply_value(find_key(key), key, value, scratch);
  } catch (const ForeignValue&) {  // NOLINT(bugprone-empty-catch): its codec may yet be chosen.
  }
  values_.insert_or_assign(std::string(key), std::string(value));
}

void Choices::set_as_x264(std::string_view key, std::string_view value) {
  const Translation own = translate_x264(key, value);
  if (own.kind == Translation::Kind::kSetting) {
    // Without "no", the name of an unknown key would not be what the caller wrote.
    if (std::ranges::none_of(keys(), [&](const Key& each) { return each.info.key == own.key; })) find_key(key);
    set(own.key, own.value);
  } else if (own.kind == Translation::Kind::kIgnored) {
    warnings_.push_back(formatted("x264's {} has no counterpart in warpenc, and is ignored", own.key));
  }
  as_x264_ = true;
  // A bitrate stays, for a second pass.
  if (own.key != "crf" && own.key != "qp" && (own.key != "bitrate" || own.value == "0")) return;
  for (const char* rival : {"crf", "qp"}) {
    if (rival == own.key || !values_.contains(rival)) continue;
    warnings_.push_back(formatted("{} {} is ignored: {} overrides it", rival, values_.at(rival), own.key));
    values_.erase(rival);
  }
}

Choices Choices::settled_as_x264(const Log& log) const {
  for (const std::string& warning : warnings_) log(WARPENC_LOG_WARNING, warning);
  Choices settled = *this;
  settled.as_x264_ = false;
  settled.checks_kilobits_ = false;
  while (settle_as_x264(settled.values_, settled.apply(), log)) continue;
  return settled;
}

Config Choices::apply() const {
  Config config;
  for (const Key& key : keys()) {
    const auto value = values_.find(key.info.key);
    if (value == values_.end()) {
      if (is_among(key.info.key, kWorkedOutKeys)) key.apply(key.info.default_value, config);
      continue;
    }
    try {
      if (key.info.codec != nullptr && std::string_view(key.info.codec) != config.codec->name)
        throw ForeignValue(key.info.codec);
      apply_value(key, key.info.key, value->second, config);
    } catch (const ForeignValue& foreign) {
      refuse(formatted("{} belongs to the codec {}, and the codec is {}: drop one", describe(key.info.key),
                       foreign.codec, config.codec->name));
    }
  }
  if (!values_.contains("pass-file")) config.pass_text = pass_text_;
  return config;
}

Config Choices::resolve(const Log& log) const {  // NOLINT(misc-no-recursion): once
  if (as_x264_) return settled_as_x264(log).resolve(log);
  Config config = apply();
  apply_environment(config);
  check_size(config);
  check_together(config);
  settle_rate(config, log);
  if (config.lossless) settle_lossless(values_, config);
  drop_what_cannot_apply(config, log);
  colour::settle(config, log);
  // Timestamps that count whole frames almost never skip one. If they do, the audit takes this back.
  config.fixed_rate = config.timebase.num * config.fps.num == config.timebase.den * config.fps.den;
  config.codec->fit(config, log);
  return config;
}

Rate Choices::change_rate(const Choices& changes) {
  Choices changed = *this;
  for (const auto& [key, value] : changes.values_) {
    if (!is_among(key, kLiveKeys) && !(values_.contains(key) && values_.at(key) == value)) {
      refuse(formatted("{} cannot change in mid-stream: only {} can", key, fmt::join(kLiveKeys, ", ")));
    }
    changed.values_.insert_or_assign(key, value);
  }
  const Config before = resolve(keep_quiet);
  const Rate& old = before.rate;
  const Config after = changed.resolve(keep_quiet);
  const Rate& rate = after.rate;
  if (before.lossless != after.lossless) {
    refuse("lossless coding cannot be turned on or off in mid-stream: open another encoder");
  }
  if (old.qp.has_value() != rate.qp.has_value() || (old.bitrate > 0) != (rate.bitrate > 0) ||
      (old.buffer > 0) != (rate.buffer > 0)) {
    refuse("qp, bitrate and vbv-bufsize cannot be turned on or off in mid-stream: open another encoder");
  }
  if (before.hrd != Hrd::kNone && (old.max_bitrate != rate.max_bitrate || old.buffer != rate.buffer)) {
    refuse(formatted("vbv-maxrate and vbv-bufsize cannot change under {}: the SPS holds them", describe("nal-hrd")));
  }
  *this = std::move(changed);
  return rate;
}

void Choices::check_size(const Config& config) const {
  for (const char* key : {"width", "height"}) {
    if (!values_.contains(key)) refuse(formatted("{} must be set: use {}", key, find_key(key).info.values));
  }
  if (config.width % 2 != 0 || config.height % 2 != 0) {
    refuse(formatted("the size {}x{} is odd: 4:2:0 needs an even width and height", config.width, config.height));
  }
  if (std::min(config.width, config.height) > kMaxShortSide) {
    refuse(formatted("the size {0}x{1} is too large: use at most {2}x{3} or {3}x{2}", config.width, config.height,
                     kMaxLongSide, kMaxShortSide));
  }
}

void Choices::check_together(const Config& config) const {
  if (const auto objection = config.codec->objection != nullptr ? config.codec->objection(config) : std::nullopt) {
    refuse(objection->key != nullptr ? formatted("{} {}", describe(objection->key), objection->cause)
                                     : objection->cause);
  }
  if (checks_kilobits_) check_kilobits(values_, config);
  const std::optional<Conflict> conflict = first_conflict(values_, config);
  if (!conflict) return;
  refuse(conflict->kind == Conflict::Kind::kLack ? formatted("{} needs {}", describe(conflict->key), conflict->other)
                                                 : formatted("{} and {} contradict each other: drop one",
                                                             describe(conflict->key), describe(conflict->other)));
}

Config Choices::preview() const {
  if (values_.contains("width") || values_.contains("height")) return resolve(keep_quiet);
  Choices sized = *this;
  sized.values_.insert({{"width", "16"}, {"height", "16"}});
  sized.checks_kilobits_ = false;
  return sized.resolve(keep_quiet);
}

std::string Choices::get(std::string_view name) const {
  const Key& key = find_key(name);
  const Config config = preview();
  const auto given = values_.find(name);
  if (given == values_.end() && *key.info.default_value == '\0') return "";
  if (key.show != nullptr) return key.show(config);
  return given != values_.end() ? given->second : key.info.default_value;
}

std::string Choices::describe(const std::string& key) const { return formatted("{} {}", key, quote(values_.at(key))); }

}  // namespace warpenc::settings
