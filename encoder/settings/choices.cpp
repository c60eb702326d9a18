#include "encoder/settings/choices.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cuda/kernels/assign_qp.h"
#include "encoder/codec_rules.h"
#include "encoder/colour/spaces.h"
#include "encoder/colour/stream_colour.h"
#include "encoder/error.h"
#include "encoder/h264/parameter_sets.h"
#include "encoder/input/rgb_matrix.h"
#include "encoder/mpeg4/headers.h"
#include "encoder/mpeg4/level.h"
#include "encoder/rate/lags.h"
#include "encoder/settings/colour.h"
#include "encoder/settings/keys.h"
#include "encoder/settings/kilobits.h"
#include "encoder/settings/value.h"
#include "encoder/text.h"

namespace warpenc::settings {
namespace {

constexpr const char* kDeviceVariable = "WARPENC_DEVICE";

// These defaults are worked out by their keys; the rest stand in Config.
constexpr std::array kWorkedOutKeys{"preset", "min-keyint", "slices"};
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

void drop_what_cannot_apply(Config& config, const Log& log) {
  config.bframes = std::min(config.bframes, config.keyint - 1);
  if (config.rate.buffer > 0) {  // An anchor takes most of its group's bits at once.
    config.bframes = static_cast<int>(std::clamp<double>(rate::buffer_frames(config) / 2 - 0.9, 0, config.bframes));
  }
  if (config.rate.qp) {
    config.aq_strength_q8 = 0;
    config.propagate = false;
  }
  if (config.codec == Codec::kMpeg4 && config.rate.max_qp >= mpeg4::kMaxQuantiser)
    config.rate.max_qp = kMaxQp;                  // None.
  if (config.colour.matrix == kIdentityMatrix) {  // E.2.1. Files in the wild carry this tag by mistake.
    log(WARPENC_LOG_WARNING, "colormatrix gbr needs 4:4:4, so the matrix is left unspecified");
    config.colour.matrix = config.input_colour.matrix = colour::kUnspecified;
  }
}

// MPEG-4's stays as its preset has it, since its two profiles have other levels.
Profile lowest_profile(const Config& config) {
  if (config.profile != Profile::kHigh || config.transform_8x8) return config.profile;
  return config.cabac || config.bframes > 0 || config.weighted_p ? Profile::kMain : Profile::kBaseline;
}

}  // namespace

void Choices::set(std::string_view key, std::string_view value) {
  Config scratch;
  apply_value(find_key(key), key, value, scratch);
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
    if (value != values_.end()) {
      apply_value(key, key.info.key, value->second, config);
    } else if (is_among(key.info.key, kWorkedOutKeys)) {
      key.apply(key.info.default_value, config);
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
  check_codec(config);
  if (checks_kilobits_) check_kilobits(values_, config);
  check_contradictions(config);
  settle_rate(config, log);
  drop_what_cannot_apply(config, log);
  colour::settle(config, log);
  if (!values_.contains("profile")) config.profile = lowest_profile(config);
  // Timestamps that count whole frames almost never skip one. If they do, the audit takes this back.
  config.fixed_rate = config.timebase.num * config.fps.num == config.timebase.den * config.fps.den;
  config.level_is_chosen = config.level != 0;
  rules_of(config).fit(config, log);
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
  const Log quiet = [](warpenc_log_level, const std::string&) {};
  const Config before = resolve(quiet);
  const Rate& old = before.rate;
  const Rate rate = changed.resolve(quiet).rate;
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

void Choices::check_codec(const Config& config) const {
  const bool is_mpeg4 = config.codec == Codec::kMpeg4;
  const std::string_view own = is_mpeg4 ? "mpeg4" : "h264";
  const auto refuse_foreign = [&](const std::string& key) {
    refuse(formatted("{} belongs to the codec {}, and the codec is {}: drop one", describe(key),
                     is_mpeg4 ? "h264" : "mpeg4", own));
  };
  for (const Key& key : keys()) {
    if (key.info.codec != nullptr && key.info.codec != own && values_.contains(key.info.key))
      refuse_foreign(key.info.key);
  }
  if (is_mpeg4 != (config.profile == Profile::kSimple || config.profile == Profile::kAdvancedSimple))
    refuse_foreign("profile");
  if (!is_mpeg4) {
    const auto level = values_.find("level");
    if (level != values_.end() && find_name<bool>(level->second, {{"3b", true}, {"4a", true}})) refuse_foreign("level");
    return;
  }
  if (config.level != 0 && !mpeg4::is_level(config.profile, config.level)) {
    refuse(
        formatted("{} is not one of mpeg4's: use 1, 2, 3, 3b, 4 or 5, or with the simple profile 1, 2, 3, 4a, 5 or 6",
                  describe("level")));
  }
  if (const Rate& rate = config.rate; std::max(rate.qp.value_or(0), rate.min_qp) > mpeg4::kMaxQuantiser) {
    refuse(formatted("{} is too high for mpeg4, where it is the quantiser: use 1 to 31",
                     describe(rate.qp > rate.min_qp ? "qp" : "qpmin")));
  }
  if (std::max(config.width, config.height) > mpeg4::kMaxSide) {
    refuse(formatted("the size {}x{} is too large for mpeg4: use at most {} a side", config.width, config.height,
                     mpeg4::kMaxSide));
  }
}

void Choices::check_contradictions(const Config& config) const {
  if (values_.contains("crf") && values_.contains("qp")) contradict("crf", "qp");
  if (config.rgb && !rgb_matrix(config.colour)) contradict("rgb", "colormatrix");
  if (config.rgb && config.colour.chroma_location.value_or(0) != 0) contradict("rgb", "chromaloc");
  if (config.rgb && values_.contains("input-color")) contradict("rgb", "input-color");
  const Rate& rate = config.rate;
  for (const char* key : {"crf", "qp"}) {
    if (values_.contains(key) && rate.bitrate > 0) contradict(key, "bitrate");
    if (values_.contains(key) && config.reads_pass) contradict(key, "pass");
    if (values_.contains(key) && config.hrd == Hrd::kCbr) contradict(key, "nal-hrd");
  }
  if (rate.qp && rate.max_bitrate + rate.buffer > 0) contradict("qp", rate.buffer > 0 ? "vbv-bufsize" : "vbv-maxrate");
  if (rate.max_bitrate > 0 && rate.bitrate > rate.max_bitrate) contradict("bitrate", "vbv-maxrate");
  if (rate.min_qp > rate.max_qp) contradict("qpmin", "qpmax");
  if (rate.qp && (rate.qp < rate.min_qp || rate.qp > rate.max_qp))
    contradict("qp", rate.qp < rate.min_qp ? "qpmin" : "qpmax");
  if (config.hrd == Hrd::kCbr && values_.contains("filler") && !config.filler) contradict("nal-hrd", "filler");
  if (config.intra_refresh && config.bframes > 0) contradict("intra-refresh", "bframes");
  if (config.intra_refresh && config.refs > 1) contradict("intra-refresh", "ref");
  if (!config.zero_latency) return;
  // The tune promises each frame's packet at once, which no later key may take back.
  if (config.bframes > 0) contradict("tune", "bframes");
  if (config.lookahead > 0) contradict("tune", "rc-lookahead");
  if (config.propagate) contradict("tune", "mbtree");
  if (config.temporal_filter) contradict("tune", "temporal-filter");
}

// Fills in what the keys of rate control imply, and refuses one that lacks another.
void Choices::settle_rate(Config& config, const Log& log) const {
  Rate& rate = config.rate;
  const auto need = [&](bool has, const char* key, const char* other) {
    if (!has) refuse(formatted("{} needs {}", describe(key), other));
  };
  if (config.reads_pass) need(rate.bitrate > 0, "pass", "bitrate");
  if (rate.buffer > 0 && rate.max_bitrate == 0) {
    need(rate.bitrate > 0, "vbv-bufsize", "vbv-maxrate or bitrate");
    rate.max_bitrate = rate.bitrate;
  }
  if (rate.max_bitrate > 0 && rate.buffer == 0) {
    log(WARPENC_LOG_WARNING, "vbv-maxrate is set without vbv-bufsize: using a buffer of one second");
    rate.buffer = rate.max_bitrate;
  }
  if (config.filler) need(rate.buffer > 0, "filler", "vbv-maxrate and vbv-bufsize");
  if (config.hrd != Hrd::kNone) need(rate.buffer > 0, "nal-hrd", "vbv-maxrate and vbv-bufsize");
  if (config.hrd == Hrd::kCbr) {
    need(rate.is_constant(), "nal-hrd", "a bitrate equal to vbv-maxrate");
    config.filler = true;
  }
  // Filler comes in whole bytes, and the HRD rounds the size down.
  const auto least = static_cast<int64_t>(static_cast<double>(rate.max_bitrate) * config.frame_seconds()) + 64;
  if (config.filler && rate.buffer < least) {
    log(WARPENC_LOG_WARNING, formatted("with filler, vbv-bufsize must hold more than one frame: using {} bits", least));
    rate.buffer = least;
  }
  if (config.hrd == Hrd::kNone) return;
  rate.max_bitrate -= rate.max_bitrate % h264::kHrdRateUnit;
  rate.buffer -= rate.buffer % h264::kHrdSizeUnit;
  rate.bitrate = std::min(rate.bitrate, rate.max_bitrate);
}

std::string Choices::describe(const std::string& key) const { return formatted("{} {}", key, quote(values_.at(key))); }

void Choices::contradict(const std::string& key, const std::string& other) const {
  refuse(formatted("{} and {} contradict each other: drop one", describe(key), describe(other)));
}

}  // namespace warpenc::settings
