#include "encoder/settings/x264.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "encoder/base/text.h"
#include "encoder/settings/conflicts.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

using Text = std::string_view;
using enum Translation::Kind;

// clang-format off
constexpr auto kWithoutCounterpart = std::to_array<Text>({
    "alternative-transfer", "analyse", "asm", "avcintra-class", "avcintra-flavor", "b-bias", "bff", "bluray-compat",
    "cabac-idc", "chroma-me", "constrained-intra", "cplx-blur", "cplxblur", "cqm", "cqm4", "cqm4i", "cqm4ic",
    "cqm4iy", "cqm4p", "cqm4pc", "cqm4py", "cqm8", "cqm8i", "cqm8p", "cqmfile", "crf-max", "crop-rect", "dct-decimate",
    "deadzone-inter", "deadzone-intra", "direct", "direct-pred", "dpb-size", "dump-yuv", "fake-interlaced",
    "fast-pskip", "force-cfr", "frame-packing", "global-header", "interlaced", "ip-factor", "ipratio", "log",
    "lookahead-threads", "me", "me-range", "merange", "mixed-refs", "mv-range", "mv-range-thread",
    "mvrange", "mvrange-thread", "n-deterministic", "nr", "open-gop", "opencl", "opencl-clbin", "opencl-device",
    "overscan", "partitions", "pb-factor", "pbratio", "pic-struct", "qblur", "qcomp", "qp-step",
    "qpstep", "ratetol", "slice-max-mbs", "slice-min-mbs", "sliced-threads", "slices-max", "sps-id",
    "ssim", "subme", "subq", "sync-lookahead", "tff", "trellis", "videoformat", "zones"});
constexpr auto kAlwaysOn = std::to_array<Text>({
    "annexb", "cpu-independent", "deterministic", "repeat-headers", "stitchable"});
constexpr auto kAlwaysOff = std::to_array<Text>({
    "bluray-compat", "interlaced", "open-gop", "opencl", "sliced-threads"});

Text own_name(Text key) {
  return find_name<Text>(key, {
      {"filter", "deblock"}, {"frameref", "ref"}, {"keyint-min", "min-keyint"}, {"level-idc", "level"},
      {"qp-constant", "qp"}, {"qp-max", "qpmax"}, {"qp-min", "qpmin"}, {"stats", "pass-file"},
      {"weight-b", "weightb"}}).value_or(key);
}

std::optional<std::pair<int, int>> clipping_range(Text key) {
  return find_name<std::pair<int, int>>(key, {
      {"bframes", {0, 16}}, {"b-adapt", {0, 2}}, {"chroma-qp-offset", {-12, 12}}, {"crf", {0, 51}},
      {"keyint", {1, 1 << 30}}, {"min-keyint", {0, 1 << 30}}, {"qp", {0, 63}}, {"qpmax", {1, 63}}, {"qpmin", {0, 63}},
      {"rc-lookahead", {0, 250}}, {"ref", {1, 16}}, {"scenecut", {0, 100}}, {"weightp", {0, 2}}});
}
// clang-format on

bool is_off(Text value) {
  return find_name<bool>(value, {{"0", true}, {"off", true}, {"false", true}, {"no", true}, {"none", true}})
      .has_value();
}

std::string clipped(Text key, Text value) {
  const auto range = clipping_range(key);
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(value.begin(), value.end(), number);
  if (!range || error != std::errc() || stop != value.end()) return std::string(value);
  return std::to_string(std::clamp<int64_t>(number, range->first, range->second));
}

// The keys that stand for a value of another.
std::optional<Translation> paraphrase(Text key, Text value) {
  const bool off = is_off(value);
  if (key == "nf") return Translation{kSetting, "deblock", off ? "on" : "off"};
  if (key == "fullrange") return Translation{kSetting, "range", off ? "limited" : "full"};
  if (key == "aq-mode") return Translation{off ? kSetting : kHarmless, "aq-strength", "0"};
  if (key == "psy") return Translation{off ? kSetting : kHarmless, "psy-rd", "0"};
  if (key == "b-pyramid") return Translation{off ? kSetting : kHarmless, "b-pyramid", "none"};
  if (key == "profile" && value.starts_with("high444")) return Translation{kSetting, "profile", "high444"};
  if (is_among(key, kAlwaysOn)) return Translation{off ? kIgnored : kHarmless, std::string(key), {}};
  if (off && is_among(key, kAlwaysOff)) return Translation{kHarmless, {}, {}};
  if (is_among(key, kWithoutCounterpart)) return Translation{kIgnored, std::string(key), {}};
  return std::nullopt;
}

// Leaves the tune's other defaults in place.
void end_zero_latency(ValueMap& values) {
  std::string rest = "none";
  for (Text tunes = values.at("tune"); !tunes.empty();) {
    const auto [name, others] = split(tunes, ",+").value_or(std::pair{tunes, Text()});
    if (!equal_ignoring_case(name, "zerolatency"))
      rest = rest == "none" ? std::string(name) : formatted("{},{}", rest, name);
    tunes = others;
  }
  values["tune"] = rest;
  for (const char* key : {"bframes", "rc-lookahead", "mbtree", "temporal-filter"}) values.try_emplace(key, "0");
}

}  // namespace

Translation translate_x264(Text key, Text value) {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  if (name.starts_with("no") && name != "no") {
    name.erase(0, name[2] == '-' ? 3 : 2);
    value = !is_off(value) ? "off" : "on";
    if (name == "scenecut" && value == "on") return {kHarmless, {}, {}};
    if (name == "weightp" || name == "b-adapt") value = value == "on" ? "1" : "0";
  }
  if (std::optional<Translation> other = paraphrase(name, value)) return *other;
  const Text own = own_name(name);
  return {kSetting, std::string(own), clipped(own, value)};
}

bool settle_as_x264(ValueMap& values, const Config& config, const Log& log) {
  const std::optional<Conflict> conflict = first_conflict(values, config);
  if (!conflict || !conflict->remedy) return false;
  const auto& [key, reason, value] = *conflict->remedy;
  if (key == "tune") {
    log(WARPENC_LOG_WARNING, formatted("{} overrides zerolatency: packets will lag", conflict->other));
    end_zero_latency(values);
    return true;
  }
  log(WARPENC_LOG_WARNING,
      formatted("{} {} is {}: {}", key, values.at(key), value.empty() ? "ignored" : "taken as " + value, reason));
  values[key] = value;
  if (value.empty()) values.erase(key);
  return true;
}

}  // namespace warpenc::settings
