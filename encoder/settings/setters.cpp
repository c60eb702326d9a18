#include "encoder/settings/setters.h"

#include <algorithm>

#include "encoder/codecs/table.h"
#include "encoder/colour/spaces.h"
#include "encoder/settings/keys.h"
#include "encoder/settings/kilobits.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

constexpr int kMaxChromaQpOffset = 12;  // Clause 7.4.2.2.
constexpr int64_t kMaxKilobits = 2'000'000;
constexpr int kMaxAutoSlices = 16;

// Throws ForeignValue for a name that only another codec has.
std::optional<int> find_in_codec(Text text, std::span<const NamedNumber> Codec::*names, const Codec& own) {
  const auto is_named = [&](const NamedNumber& each) { return equal_ignoring_case(text, each.name); };
  if (const auto found = std::ranges::find_if(own.*names, is_named); found != (own.*names).end()) return found->number;
  for (const Codec* other : codecs()) {
    if (std::ranges::any_of(other->*names, is_named)) throw ForeignValue(other->name);
  }
  return std::nullopt;
}

}  // namespace

void set_codec(Text text, Config& config) {
  const auto found =
      std::ranges::find_if(codecs(), [&](const Codec* codec) { return equal_ignoring_case(text, codec->name); });
  if (found == codecs().end()) throw BadValue();
  config.codec = *found;
}

void set_fps(Text text, Config& config) {
  const Rational fps = read_ratio(text);
  if (fps.num * 1000 < fps.den || fps.num > fps.den * 1'000'000) throw BadValue();
  config.fps = fps;
  config.timebase = {fps.den, fps.num};  // Until the "timebase" key, which comes later.
}

void set_sample_aspect(Text text, Config& config) {
  const auto terms = split(text, "/:");
  if (text == "0" || (terms && terms->first == "0" && (terms->second == "0" || terms->second == "1"))) return;
  config.sample_aspect = approximate(read_ratio(text), kMaxAspectTerm);
  if (config.sample_aspect.num == 0 || config.sample_aspect.den == 0) throw BadValue();
}

// Comes after "codec".
void set_rgb(Text text, Config& config) {
  config.rgb = read_switch(text);
  const int matrix = config.codec->always_bt601 ? colour::kBt601Matrix : colour::kBt709;
  if (config.rgb) config.colour = {colour::kBt709, colour::kBt709, matrix, false, std::nullopt};
}

void set_depth(Text text, Config& config) {
  config.depth = read_name<int>(text, {{"8", 8}, {"10", 10}});
  config.rate.min_qp = kMinQp - config.qp_offset();
}

void set_crop(Text text, Config& config) {
  if (equal_ignoring_case(text, "none")) return;
  Crop& crop = config.crop.emplace();
  for (int* value : {&crop.width, &crop.height, &crop.x, &crop.y}) {
    const auto parts = value == &crop.y ? std::pair{text, Text()} : split(text, ":");
    if (!parts) throw BadValue();
    *value = read_integer(parts->first, 0, kMaxInputSide);
    if (*value % 2 != 0) throw BadValue();
    text = parts->second;
  }
  if (crop.width == 0 || crop.height == 0) throw BadValue();
}

void set_preset(Text text, Config& config) {
  using enum Preset;
  // clang-format off
  const auto preset = read_name<Preset>(text, {
      {"ultrafast", kUltrafast}, {"superfast", kSuperfast}, {"veryfast", kVeryfast}, {"faster", kFaster},
      {"fast", kFast}, {"medium", kMedium}, {"slow", kSlow}, {"slower", kSlower}, {"veryslow", kVeryslow},
      {"placebo", kPlacebo}});
  // clang-format on
  config.codec->apply_preset(preset, config);
}

void set_crf(Text text, Config& config) {
  config.rate.crf_q8 = read_q8(text, 0, kMaxQp);
  const Rational crf = read_decimal(text);
  config.lossless = crf.num < crf.den;
}

// As in x264, these count from 0 at each depth. They come after "output-depth", which may yet be unset when a value is
// checked alone, so the conflicts have the highest QP of 8 bits.

void set_qp(Text text, Config& config) {
  const int qp = read_integer(text, 0, kMaxDeepQp);
  config.rate.qp = qp - config.qp_offset();
  config.lossless = qp == 0;
}

void set_min_qp(Text text, Config& config) {
  config.rate.min_qp = std::max(read_integer(text, 0, kMaxDeepQp), kMinQp) - config.qp_offset();
}

void set_max_qp(Text text, Config& config) {
  config.rate.max_qp = std::min(read_integer(text, 1, 81) - config.qp_offset(), kMaxQp);
}

int64_t read_kilobits(Text text) {
  if (text.ends_with(kKilobitsSuffix)) text.remove_suffix(1);
  const auto [num, den] = read_decimal(text);
  if (num > kMaxKilobits * den) throw BadValue("is too high: the unit is 1,000 bits");
  if (num > 0 && num < den) throw BadValue("is between 0 and 1: the unit is 1,000 bits");
  return num * 1000 / den;
}

// Comes after "vbv-bufsize". As in x264, a value above 1 is in kilobits.
void set_buffer_start(Text text, Config& config) {
  const bool has_unit = text.ends_with(kKilobitsSuffix);
  const auto [num, den] = read_decimal(text.substr(0, text.size() - (has_unit ? 1 : 0)));
  if (num == 0) throw BadValue();
  const int64_t share =
      num <= den && !has_unit ? 256 * num / den : 256 * read_kilobits(text) / std::max<int64_t>(config.rate.buffer, 1);
  config.buffer_start_q8 = static_cast<int>(std::clamp<int64_t>(share, 1, 256));
}

void set_pass(Text text, Config& config) {
  const int pass = read_integer(text, 0, 3);
  config.writes_pass = pass % 2 == 1;
  config.reads_pass = pass >= 2;
}

// Comes after "fps" and "keyint".
void set_min_keyint(Text text, Config& config) {
  int64_t frames = read_integer(text, 0, kInfiniteKeyint, {{"auto", 0}});
  if (frames == 0) frames = std::min<int64_t>(config.keyint / 10, config.fps.num / config.fps.den);
  config.min_keyint = static_cast<int>(std::clamp<int64_t>(frames, 1, config.keyint / 2 + 1));
}

// Comes after "height" and "tune". The thread count has no say, since the bytes must not depend on the machine.
void set_slices(Text text, Config& config) {
  config.slices = read_integer(text, 0, kMaxLongSide / 16, {{"auto", 0}});
  if (config.slices > 0) return;
  const int macroblocks = config.mb_width() * config.mb_height();
  config.slices = config.slice_mbs > 0 ? std::clamp(macroblocks / config.slice_mbs, 1, kMaxAutoSlices) : 1;
  if (config.zero_latency) config.most_slices = 2 * config.slices;
}

// Relative to the encoder's own offset, so that 0 changes nothing and a value carries over from x264.
void set_chroma_qp_offset(Text text, Config& config) {
  const int sum = config.chroma_qp_offset + read_integer(text, -kMaxChromaQpOffset, kMaxChromaQpOffset);
  config.chroma_qp_offset = std::clamp(sum, -kMaxChromaQpOffset, kMaxChromaQpOffset);
}

void set_psy_rd(Text text, Config& config) {
  const auto [modes, levels] = split(text, ":,").value_or(std::pair{text, Text("0")});
  config.psy_rd_q8 = read_q8(modes, 0, 10);
  config.psy_trellis_q8 = read_q8(levels, 0, 10);
}

// As in x264, a lone number is both offsets, so "0" leaves the filter on.
void set_deblock(Text text, Config& config) {
  if (text.find_first_of("0123456789") == Text::npos) {
    config.deblock = read_switch(text);
    return;
  }
  const auto [alpha, beta] = split(text, ":,").value_or(std::pair{text, text});
  config.deblock = true;
  config.deblock_alpha = read_integer(alpha, -6, 6);
  config.deblock_beta = read_integer(beta, -6, 6);
}

void set_profile(Text text, Config& config) {
  const std::optional<int> profile = find_in_codec(text, &Codec::profiles, *config.codec);
  if (!profile) throw BadValue();
  config.profile = *profile;
  config.profile_is_chosen = true;
  config.codec->keep_to_profile(config);
}

void set_level(Text text, Config& config) {
  if (equal_ignoring_case(text, "auto")) return;
  config.level_is_chosen = true;
  if (const std::optional<int> lettered = find_in_codec(text, &Codec::lettered_levels, *config.codec)) {
    config.level = *lettered;
    return;
  }
  const auto [num, den] = read_decimal(text);
  if (num > 100 * den || 10 % den != 0) throw BadValue();
  const bool is_idc = den == 1 && num >= 10;
  config.level = static_cast<int>(is_idc ? num : num * 10 / den);
  if (std::ranges::none_of(codecs(), [&](const Codec* codec) { return codec->is_level(config.level); }))
    throw BadValue();
}

void set_device(Text text, Config& config) {
  using enum DeviceKind;
  const auto parts = split(text, ":");
  config.device = read_name<DeviceKind>(parts ? parts->first : text,
                                        {{"auto", kAuto}, {"cpu", kCpu}, {"cuda", kCuda}, {"check", kCheck}});
  if (!parts) return;
  if (config.device != kCuda) throw BadValue();
  config.device_index = read_integer(parts->second, 0, 255);
}

}  // namespace warpenc::settings
