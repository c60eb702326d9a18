#include "encoder/settings/keys.h"

#include <algorithm>

#include "encoder/colour/spaces.h"
#include "encoder/effort.h"
#include "encoder/h264/level.h"
#include "encoder/mpeg4/presets.h"
#include "encoder/settings/colour.h"
#include "encoder/settings/kilobits.h"
#include "encoder/settings/tunes.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

using Text = std::string_view;

constexpr int kInfiniteKeyint = 1 << 30;
constexpr int kMaxBframes = 15;         // A group, with its anchor, is at most 16 frames.
constexpr int kMaxChromaQpOffset = 12;  // Clause 7.4.2.2.
constexpr int64_t kMaxKilobits = 2'000'000;
constexpr int kMaxAutoSlices = 16;
constexpr const char* kLossless = "asks for lossless coding, which is not supported";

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

// Comes after "codec". Players of MPEG-4 take every stream for BT.601.
void set_rgb(Text text, Config& config) {
  config.rgb = read_switch(text);
  const int matrix = config.codec == Codec::kMpeg4 ? colour::kBt601Matrix : colour::kBt709;
  if (config.rgb) config.colour = {colour::kBt709, colour::kBt709, matrix, false, std::nullopt};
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
  config.codec == Codec::kMpeg4 ? mpeg4::apply_preset(preset, config) : apply_preset(preset, config);
}

void set_crf(Text text, Config& config) {
  if (const Rational crf = read_decimal(text); crf.num < crf.den) throw BadValue(kLossless);
  config.rate.crf_q8 = read_q8(text, 1, 51);
}

void set_qp(Text text, Config& config) {
  config.rate.qp = read_integer(text, 0, 51);
  if (config.rate.qp == 0) throw BadValue(kLossless);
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
}

// Relative to the encoder's own offset, so that 0 changes nothing and a value carries over from x264.
void set_chroma_qp_offset(Text text, Config& config) {
  const int sum = config.chroma_qp_offset + read_integer(text, -kMaxChromaQpOffset, kMaxChromaQpOffset);
  config.chroma_qp_offset = std::clamp(sum, -kMaxChromaQpOffset, kMaxChromaQpOffset);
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
  using enum Profile;
  config.profile = read_name<Profile>(text, {{"baseline", kBaseline},
                                             {"main", kMain},
                                             {"high", kHigh},
                                             {"simple", kSimple},
                                             {"advanced-simple", kAdvancedSimple},
                                             {"asp", kAdvancedSimple}});
  if (config.profile == kSimple) {
    config.bframes = 0;
    config.quarter_sample = config.mpeg_quant = false;
  }
  if (config.profile != kHigh) config.transform_8x8 = false;
  if (config.profile != kBaseline) return;
  config.cabac = false;
  config.bframes = 0;
  config.weighted_p = false;
  config.weighted_b = false;
}

void set_level(Text text, Config& config) {
  if (equal_ignoring_case(text, "auto")) return;
  if (const auto lettered = find_name<int>(text, {{"3b", 31}, {"4a", 40}})) {
    config.level = *lettered;
    return;
  }
  const auto [num, den] = read_decimal(text);
  if (num > 100 * den || 10 % den != 0) throw BadValue();
  const bool is_idc = den == 1 && num >= 10;
  config.level = static_cast<int>(is_idc ? num : num * 10 / den);
  if (!h264::is_level(config.level)) throw BadValue();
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

constexpr int kInput = 1;
constexpr int kChoice = 0;
constexpr const char* kSwitch = "on, off";
constexpr const char* kByPreset = "set by the preset";

constexpr const char* kAny = nullptr;
constexpr const char* kH264 = "h264";
constexpr const char* kMpeg4 = "mpeg4";

constexpr Key kKeys[] = {
    {{"codec", "h264, mpeg4", "h264", "H.264, or MPEG-4 Part 2 for older players", kChoice, kAny},
     [](Text text, Config& config) {
       config.codec = read_name<Codec>(text, {{kH264, Codec::kH264}, {kMpeg4, Codec::kMpeg4}});
     }},
    {{"width", "2 to 8192, even", "", "Width in pixels", kInput, kAny},
     [](Text text, Config& config) { config.width = read_integer(text, 2, kMaxLongSide); }},
    {{"height", "2 to 8192, even; the shorter side is at most 4320", "", "Height in pixels", kInput, kAny},
     [](Text text, Config& config) { config.height = read_integer(text, 2, kMaxLongSide); }},
    {{"fps", "0.001 to 1000000, as N, N/D or a decimal", "25", "Frames per second", kInput, kAny}, set_fps},
    {{"timebase", "N/D, each from 1 to 2147483647", "1/fps", "Seconds in one unit of the timestamps", kInput, kAny},
     [](Text text, Config& config) { config.timebase = read_ratio(text); }},
    {{"sar", "W:H from 1:65535 to 65535:1, or 0:1 for unknown", "0:1", "Shape of a pixel", kInput, kAny},
     set_sample_aspect},
    {{"rgb", kSwitch, "off", "The input is RGB, and becomes BT.709 limited, or BT.601 for mpeg4", kInput, kAny},
     set_rgb},
    {{"input-color", "PRIMARIES:TRANSFER:MATRIX:RANGE, each as for its own key, or undef", "undef",
      "The colour of the frames, which is converted where players would show it wrong", kInput, kAny},
     [](Text text, Config& config) { config.input_colour = read_colour_description(text); }},
    {{"colorprim", "0 to 255, or a name such as undef, bt709, bt470bg, smpte170m, bt2020", "undef",
      "Colour primaries to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.primaries = config.input_colour.primaries = read_primaries(text); }},
    {{"transfer", "0 to 255, or a name such as undef, bt709, smpte170m, iec61966-2-1, smpte2084, arib-std-b67", "undef",
      "Transfer characteristics to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.transfer = config.input_colour.transfer = read_transfer(text); }},
    {{"colormatrix", "0 to 255, or a name such as undef, bt709, bt470bg, smpte170m, bt2020nc", "undef",
      "Colour matrix to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.matrix = config.input_colour.matrix = read_matrix(text); }},
    {{"range", "undef, tv, limited, pc, full", "undef", "Sample range to signal", kInput, kAny},
     [](Text text, Config& config) {
       config.colour.full_range = config.input_colour.full_range = read_full_range(text);
     }},
    {{"chromaloc", "0 to 5, or undef, left, center, topleft, top, bottomleft, bottom", "undef",
      "Position of the chroma samples to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.chroma_location = read_chroma_location(text); }},
    {{"keep-color", kSwitch, "off", "Keeps the input's colour: HDR, and in mpeg4 BT.709 and full range", kChoice, kAny},
     [](Text text, Config& config) { config.keep_colour = read_switch(text); }},
    {{"timecodes", kSwitch, "off", "Each frame may have a timecode, which goes into the stream", kInput, kH264},
     [](Text text, Config& config) { config.timecodes = read_switch(text); }},
    {{"crop", "W:H:X:Y, all even, or none", "none", "The part of each frame to take", kInput, kAny}, set_crop},
    {{"scale", kSwitch, "off", "Takes frames of any size, and scales them to the width and height", kInput, kAny},
     [](Text text, Config& config) { config.scale = read_switch(text); }},
    {{"denoise", "on, off, or a strength from 1 to 30", "off", "Takes noise out of the input; on is 4", kChoice, kAny},
     [](Text text, Config& config) {
       config.denoise = read_integer(text, 0, 30, {{"on", 4}, {"off", 0}});
     }},

    {{"preset", "ultrafast, superfast, veryfast, faster, fast, medium, slow, slower, veryslow, placebo", "medium",
      "Trades speed for compression", kChoice, kAny},
     set_preset},
    {{"tune",
      "none, or any of fastdecode, zerolatency and one of film, animation, grain, stillimage, psnr, ssim, joined by "
      "commas",
      "none", "Suits the defaults to a kind of picture, a metric, a weak decoder or live use", kChoice, kAny},
     apply_tunes},

    {{"crf", "1 to 51", "23", "Constant quality, with fractions; lower is better", kChoice, kAny}, set_crf},
    {{"qp", "1 to 51; for mpeg4 the quantiser, 1 to 31", "unset", "Constant QP of P-frames, in place of crf", kChoice,
      kAny},
     set_qp},
    {{"bitrate", "0 to 2000000; 0 is unset", "unset", "Average bitrate in kb/s, in place of crf", kChoice, kAny},
     [](Text text, Config& config) { config.rate.bitrate = read_kilobits(text); }},
    {{"vbv-maxrate", "0 to 2000000; 0 is unset", "unset", "Rate at which the decoder's buffer fills, in kb/s", kChoice,
      kAny},
     [](Text text, Config& config) { config.rate.max_bitrate = read_kilobits(text); }},
    {{"vbv-bufsize", "0 to 2000000; 0 is unset", "unset", "Size of the decoder's buffer, in kb", kChoice, kAny},
     [](Text text, Config& config) { config.rate.buffer = read_kilobits(text); }},
    {{"vbv-init", "a share above 0 and up to 1, or else kb", "0.9", "How full that buffer is at the start", kChoice,
      kAny},
     set_buffer_start},
    {{"nal-hrd", "none, vbr, cbr", "none", "Signals the buffer in the stream; cbr also adds filler", kChoice, kH264},
     [](Text text, Config& config) {
       config.hrd = read_name<Hrd>(text, {{"none", Hrd::kNone}, {"vbr", Hrd::kVbr}, {"cbr", Hrd::kCbr}});
     }},
    {{"filler", kSwitch, "off", "Pads the stream up to vbv-maxrate", kChoice, kAny},
     [](Text text, Config& config) { config.filler = read_switch(text); }},
    {{"qpmin", "0 to 51; for mpeg4 0 to 31", "0", "Lowest QP of any macroblock", kChoice, kAny},
     [](Text text, Config& config) { config.rate.min_qp = std::max(read_integer(text, 0, 51), 1); }},
    {{"qpmax", "1 to 81; above 51 is 51, and for mpeg4 above 31 is 31", "51", "Highest QP of any macroblock", kChoice,
      kAny},
     [](Text text, Config& config) { config.rate.max_qp = std::min(read_integer(text, 1, 81), 51); }},
    {{"pass", "0 to 3", "0", "1 writes the pass file, 2 reads it, and 3 does both", kChoice, kAny}, set_pass},
    {{"pass-file", "a path", "warpenc.pass", "What one pass leaves for the next", kChoice, kAny},
     [](Text text, Config& config) {
       if (text.empty()) throw BadValue();
       config.pass_file = text;
     }},
    {{"aq-strength", "0 to 3", "1", "How far flat blocks get a lower QP than busy ones; 0 is off", kChoice, kAny},
     [](Text text, Config& config) { config.aq_strength_q8 = read_q8(text, 0, 3); }},
    {{"chroma-qp-offset", "-12 to 12", "0", "Raises the QP of chroma against that of luma", kChoice, kH264},
     set_chroma_qp_offset},
    {{"temporal-filter", kSwitch, kByPreset, "Takes noise out of the frames that others are predicted from", kChoice,
      kAny},
     [](Text text, Config& config) { config.temporal_filter = read_switch(text); }},
    {{"mbtree", kSwitch, kByPreset, "Lowers the QP of blocks that later frames are predicted from", kChoice, kAny},
     [](Text text, Config& config) { config.propagate = read_switch(text); }},
    {{"rc-lookahead", "0 to 250", kByPreset, "Frames that mbtree looks ahead", kChoice, kAny},
     [](Text text, Config& config) { config.lookahead = read_integer(text, 0, 250); }},
    {{"keyint", "1 to 1073741824, or infinite", "250", "Most frames from one keyframe to the next", kChoice, kAny},
     [](Text text, Config& config) {
       config.keyint = read_integer(text, 1, kInfiniteKeyint, {{"infinite", kInfiniteKeyint}});
     }},
    {{"min-keyint", "0 to 1073741824, or auto", "auto", "Fewest frames from a keyframe to one at a scene cut", kChoice,
      kAny},
     set_min_keyint},
    {{"scenecut", "0 to 100, or off", "40", "How readily a change of scene gets an I-frame", kChoice, kAny},
     [](Text text, Config& config) {
       config.scenecut = read_integer(text, 0, 100, {{"off", 0}});
     }},
    {{"intra-refresh", kSwitch, "off", "Sweeps a column of intra blocks across the picture in place of keyframes",
      kChoice, kH264},
     [](Text text, Config& config) {
       config.intra_refresh = read_switch(text);
       if (!config.intra_refresh) return;
       config.bframes = 0;
       config.refs = 1;
     }},
    {{"bframes", "0 to 16", kByPreset, "Most B-frames in a row", kChoice, kAny},
     [](Text text, Config& config) { config.bframes = std::min(read_integer(text, 0, 16), kMaxBframes); }},
    {{"b-pyramid", "none, strict, normal", "normal", "With none, no B-frame is a reference, so there is one in a row",
      kChoice, kH264},
     [](Text text, Config& config) {
       if (read_name<bool>(text, {{"none", true}, {"strict", false}, {"normal", false}}))
         config.bframes = std::min(config.bframes, 1);
     }},
    {{"b-adapt", "0 to 2", kByPreset, "Above 0, uses fewer B-frames where they do not pay", kChoice, kAny},
     [](Text text, Config& config) { config.adaptive_groups = read_integer(text, 0, 2) > 0; }},
    {{"ref", "1 to 16", kByPreset, "Most reference frames to search in one direction", kChoice, kH264},
     [](Text text, Config& config) { config.refs = std::min(read_integer(text, 1, 16), kMaxRefs); }},
    {{"weightp", "0 to 2", kByPreset, "Above 0, weights the prediction of P-frames in fades", kChoice, kH264},
     [](Text text, Config& config) { config.weighted_p = read_integer(text, 0, 2) > 0; }},
    {{"weightb", kSwitch, kByPreset, "Weights the two predictions of a B-frame by their distance", kChoice, kH264},
     [](Text text, Config& config) { config.weighted_b = read_switch(text); }},
    {{"cabac", kSwitch, kByPreset, "Arithmetic coding; off uses CAVLC", kChoice, kH264},
     [](Text text, Config& config) { config.cabac = read_switch(text); }},
    {{"8x8dct", kSwitch, kByPreset, "The 8x8 transform and 8x8 intra prediction", kChoice, kH264},
     [](Text text, Config& config) { config.transform_8x8 = read_switch(text); }},
    {{"deblock", "on, off, or ALPHA:BETA, each from -6 to 6", "0:0", "The deblocking filter and its strength", kChoice,
      kH264},
     set_deblock},
    {{"slices", "0 to 512, or auto", "auto", "Slices in each picture; more cut latency and cost bits", kChoice, kAny},
     set_slices},
    {{"aud", kSwitch, "off", "Starts each packet with an access unit delimiter", kChoice, kH264},
     [](Text text, Config& config) { config.delimiters = read_switch(text); }},

    {{"qpel", kSwitch, "off", "Quarter-sample motion, which many older players lack", kChoice, kMpeg4},
     [](Text text, Config& config) { config.quarter_sample = read_switch(text); }},
    {{"mpeg-quant", kSwitch, "off", "MPEG's quantisation and default matrices, in place of H.263's", kChoice, kMpeg4},
     [](Text text, Config& config) { config.mpeg_quant = read_switch(text); }},

    {{"profile", "baseline, main, high; for mpeg4 simple, advanced-simple",
      "the lowest that has the tools; for mpeg4 advanced-simple", "Turns off the tools that the profile lacks", kChoice,
      kAny},
     set_profile},
    {{"level", "auto, 1 to 1.3, 2 to 2.2, 3 to 3.2, 4 to 4.2, 5 to 5.2, 6 to 6.2; 41 is 4.1; for mpeg4 1 to 6, 3b, 4a",
      "auto", "The level to fit and signal", kChoice, kAny},
     set_level},

    {{"device", "auto, cpu, cuda, cuda:N, check", "auto", "Where the kernels run; auto heeds WARPENC_DEVICE", kChoice,
      kAny},
     set_device},
    {{"overlap", kSwitch, "on", "Spreads the stages over several CUDA streams; off suits many encoders on one GPU",
      kChoice, kAny},
     [](Text text, Config& config) { config.overlap = read_switch(text); }},
    {{"threads", "0 to 1024, or auto", "auto", "Host threads; 0 or auto uses every core", kChoice, kAny},
     [](Text text, Config& config) {
       config.threads = read_integer(text, 0, kMaxThreads, {{"auto", 0}});
     }},
    {{"recon", kSwitch, "off", "Gives each packet the picture that a decoder will show", kChoice, kAny},
     [](Text text, Config& config) { config.recon = read_switch(text); }},
    {{"psnr", kSwitch, "off", "Gives each packet its squared error", kChoice, kAny},
     [](Text text, Config& config) { config.psnr = read_switch(text); }},
    {{"timing", kSwitch, "off", "Measures the time of each stage", kChoice, kAny},
     [](Text text, Config& config) { config.timing = read_switch(text); }},
};

}  // namespace

std::span<const Key> keys() { return kKeys; }

}  // namespace warpenc::settings
