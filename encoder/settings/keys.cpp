#include "encoder/settings/keys.h"

#include <algorithm>

#include "encoder/base/text.h"
#include "encoder/settings/colour.h"
#include "encoder/settings/hdr.h"
#include "encoder/settings/setters.h"
#include "encoder/settings/tunes.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

constexpr int kMaxBframes = 15;  // A group, with its anchor, is at most 16 frames.

template <bool Config::*kField>
void set_switch(Text text, Config& config) {
  config.*kField = read_switch(text);
}

template <int Config::*kField, int kLow, int kHigh>
void set_integer(Text text, Config& config) {
  config.*kField = read_integer(text, kLow, kHigh);
}

std::string shown(bool value) { return value ? "on" : "off"; }
std::string shown(int value) { return formatted("{}", value); }
std::string shown(Rational value) { return formatted("{}/{}", value.num, value.den); }
std::string shown_kilobits(int64_t bits) { return formatted("{}", static_cast<double>(bits) / 1000); }

template <auto kField>
std::string show(const Config& config) {
  return shown(config.*kField);
}

// For warpenc_setting_info::describes_input.
constexpr int kInput = 1;
constexpr int kChoice = 0;
constexpr const char* kSwitch = "on, off";
constexpr const char* kByPreset = "set by the preset";

// The codec that a key belongs to.
constexpr const char* kAny = nullptr;
constexpr const char* kH264 = "h264";
constexpr const char* kMpeg4 = "mpeg4";

constexpr Key kKeys[] = {
    {{"codec", "h264, mpeg4", "h264", "H.264, or MPEG-4 Part 2 for older players", kChoice, kAny},
     set_codec,
     [](const Config& config) { return std::string(config.codec->name); }},
    {{"width", "2 to 8192, even", "", "Width in pixels", kInput, kAny},
     set_integer<&Config::width, 2, kMaxLongSide>,
     show<&Config::width>},
    {{"height", "2 to 8192, even; the shorter side is at most 4320", "", "Height in pixels", kInput, kAny},
     set_integer<&Config::height, 2, kMaxLongSide>,
     show<&Config::height>},
    {{"fps", "0.001 to 1000000, as N, N/D or a decimal", "25", "Frames per second", kInput, kAny},
     set_fps,
     show<&Config::fps>},
    {{"timebase", "N/D, each from 1 to 2147483647", "1/fps", "Seconds in one unit of the timestamps", kInput, kAny},
     [](Text text, Config& config) { config.timebase = read_ratio(text); },
     show<&Config::timebase>},
    {{"sar", "W:H from 1:65535 to 65535:1, or 0:1 for unknown", "0:1", "Shape of a pixel", kInput, kAny},
     set_sample_aspect},
    {{"rgb", kSwitch, "off", "The input is RGB, and becomes BT.709 limited, or BT.601 for mpeg4", kInput, kAny},
     set_rgb,
     show<&Config::rgb>},
    {{"input-color", "PRIMARIES:TRANSFER:MATRIX:RANGE, each as for its own key, or undef", "undef",
      "The colour of the frames, which is converted where players would show it wrong", kInput, kAny},
     [](Text text, Config& config) { config.input_colour = read_colour_description(text); }},
    {{"colorprim", "0 to 255, or a name such as undef, bt709, bt470bg, smpte170m, bt2020", "undef",
      "Colour primaries to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.primaries = config.input_colour.primaries = read_primaries(text); },
     [](const Config& config) { return shown(config.colour.primaries); }},
    {{"transfer", "0 to 255, or a name such as undef, bt709, smpte170m, iec61966-2-1, smpte2084, arib-std-b67", "undef",
      "Transfer characteristics to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.transfer = config.input_colour.transfer = read_transfer(text); },
     [](const Config& config) { return shown(config.colour.transfer); }},
    {{"colormatrix", "0 to 255, or a name such as undef, bt709, bt470bg, smpte170m, bt2020nc", "undef",
      "Colour matrix to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.matrix = config.input_colour.matrix = read_matrix(text); },
     [](const Config& config) { return shown(config.colour.matrix); }},
    {{"range", "undef, tv, limited, pc, full", "undef", "Sample range to signal", kInput, kAny},
     [](Text text, Config& config) {
       config.colour.full_range = config.input_colour.full_range = read_full_range(text);
     },
     [](const Config& config) {
       return std::string(!config.colour.full_range ? "undef" : *config.colour.full_range ? "pc" : "tv");
     }},
    {{"chromaloc", "0 to 5, or undef, left, center, topleft, top, bottomleft, bottom", "undef",
      "Position of the chroma samples to signal", kInput, kAny},
     [](Text text, Config& config) { config.colour.chroma_location = read_chroma_location(text); }},
    {{"output-depth", "8, 10", "8", "Bits in a sample of the stream; 10 keeps HDR, but fewer players take it", kChoice,
      kAny},
     set_depth,
     show<&Config::depth>},
    {{"keep-color", kSwitch, "off", "Keeps the input's colour: HDR, and in mpeg4 BT.709 and full range", kChoice, kAny},
     set_switch<&Config::keep_colour>,
     show<&Config::keep_colour>},
    {{"mastering-display", "G(X,Y)B(X,Y)R(X,Y)WP(X,Y)L(MAX,MIN) in units of 0.00002 and of 0.0001 nits, or none",
      "none", "The screen that HDR was graded on", kChoice, kH264},
     [](Text text, Config& config) { config.mastering_display = read_mastering_display(text); },
     [](const Config& config) { return text_of(config.mastering_display); }},
    {{"cll", "MAXCLL,MAXFALL, each from 0 to 65535, or none", "none",
      "The light of HDR's brightest pixel and brightest frame, in nits", kChoice, kH264},
     [](Text text, Config& config) { config.light_levels = read_light_levels(text); },
     [](const Config& config) { return text_of(config.light_levels); }},
    {{"timecodes", kSwitch, "off", "Each frame may have a timecode, which goes into the stream", kInput, kH264},
     set_switch<&Config::timecodes>,
     show<&Config::timecodes>},
    {{"crop", "W:H:X:Y, all even, or none", "none", "The part of each frame to take", kInput, kAny}, set_crop},
    {{"scale", kSwitch, "off", "Takes frames of any size, and scales them to the width and height", kInput, kAny},
     set_switch<&Config::scale>,
     show<&Config::scale>},
    {{"denoise", "on, off, or a strength from 1 to 30", "off", "Takes noise out of the input; on is 4", kChoice, kAny},
     [](Text text, Config& config) {
       config.denoise = read_integer(text, 0, 30, {{"on", 4}, {"off", 0}});
     },
     show<&Config::denoise>},

    {{"preset", "ultrafast, superfast, veryfast, faster, fast, medium, slow, slower, veryslow, placebo", "medium",
      "Trades speed for compression", kChoice, kAny},
     set_preset},
    {{"tune",
      "none, or any of fastdecode, zerolatency and one of film, animation, grain, stillimage, psnr, ssim, joined by "
      "commas",
      "none", "Suits the defaults to a kind of picture, a metric, a weak decoder or live use", kChoice, kAny},
     apply_tunes},

    {{"crf", "0 to 51", "23", "Constant quality, with fractions; lower is better, and 0 is lossless", kChoice, kAny},
     set_crf},
    {{"qp", "0 to 51, or at 10 bits to 63; for mpeg4 the quantiser, 1 to 31", "unset",
      "Constant QP of P-frames, in place of crf; 0 is lossless", kChoice, kAny},
     set_qp},
    {{"bitrate", "0 to 2000000; 0 is unset", "unset", "Average bitrate in kb/s, in place of crf", kChoice, kAny},
     [](Text text, Config& config) { config.rate.bitrate = read_kilobits(text); },
     [](const Config& config) { return shown_kilobits(config.rate.bitrate); }},
    {{"vbv-maxrate", "0 to 2000000; 0 is unset", "unset", "Rate at which the decoder's buffer fills, in kb/s", kChoice,
      kAny},
     [](Text text, Config& config) { config.rate.max_bitrate = read_kilobits(text); },
     [](const Config& config) { return shown_kilobits(config.rate.max_bitrate); }},
    {{"vbv-bufsize", "0 to 2000000; 0 is unset", "unset", "Size of the decoder's buffer, in kb", kChoice, kAny},
     [](Text text, Config& config) { config.rate.buffer = read_kilobits(text); },
     [](const Config& config) { return shown_kilobits(config.rate.buffer); }},
    {{"vbv-init", "a share above 0 and up to 1, or else kb", "0.9", "How full that buffer is at the start", kChoice,
      kAny},
     set_buffer_start},
    {{"nal-hrd", "none, vbr, cbr", "none", "Signals the buffer in the stream; cbr also adds filler", kChoice, kH264},
     [](Text text, Config& config) {
       config.hrd = read_name<Hrd>(text, {{"none", Hrd::kNone}, {"vbr", Hrd::kVbr}, {"cbr", Hrd::kCbr}});
     }},
    {{"filler", kSwitch, "off", "Pads the stream up to vbv-maxrate", kChoice, kAny},
     set_switch<&Config::filler>,
     show<&Config::filler>},
    {{"qpmin", "0 to 51, or at 10 bits to 63; for mpeg4 0 to 31", "0", "Lowest QP of any macroblock", kChoice, kAny},
     set_min_qp},
    {{"qpmax", "1 to 81; above the highest QP there is no limit", "81", "Highest QP of any macroblock", kChoice, kAny},
     set_max_qp},
    {{"pass", "0 to 3", "0", "1 writes the pass file, 2 reads it, and 3 does both", kChoice, kAny},
     set_pass,
     [](const Config& config) { return shown(int{config.writes_pass} + 2 * int{config.reads_pass}); }},
    {{"pass-file", "a path", "warpenc.pass", "What one pass leaves for the next", kChoice, kAny},
     [](Text text, Config& config) {
       if (text.empty()) throw BadValue();
       config.pass_file = text;
     }},
    {{"aq-strength", "0 to 3", "1", "How far flat blocks get a lower QP than busy ones; 0 is off", kChoice, kAny},
     [](Text text, Config& config) { config.aq_strength_q8 = read_q8(text, 0, 3); },
     [](const Config& config) { return formatted("{:.2g}", config.aq_strength_q8 / 256.0); }},
    {{"psy-rd", "RD or RD:TRELLIS, each from 0 to 10", "1:0",
      "How much keeping texture counts beside exactness; 0 is off", kChoice, kH264},
     set_psy_rd,
     [](const Config& config) {
       return formatted("{:.2g}:{:.2g}", config.psy_rd_q8 / 256.0, config.psy_trellis_q8 / 256.0);
     }},
    {{"chroma-qp-offset", "-12 to 12", "0", "Raises the QP of chroma against that of luma", kChoice, kH264},
     set_chroma_qp_offset},
    {{"temporal-filter", kSwitch, kByPreset, "Takes noise out of the frames that others are predicted from", kChoice,
      kAny},
     set_switch<&Config::temporal_filter>,
     show<&Config::temporal_filter>},
    {{"mbtree", kSwitch, kByPreset, "Lowers the QP of blocks that later frames are predicted from", kChoice, kAny},
     set_switch<&Config::propagate>,
     show<&Config::propagate>},
    {{"rc-lookahead", "0 to 250", kByPreset, "Frames that mbtree looks ahead", kChoice, kAny},
     set_integer<&Config::lookahead, 0, 250>,
     show<&Config::lookahead>},
    {{"keyint", "1 to 1073741824, or infinite", "250", "Most frames from one keyframe to the next", kChoice, kAny},
     [](Text text, Config& config) {
       config.keyint = read_integer(text, 1, kInfiniteKeyint, {{"infinite", kInfiniteKeyint}});
     },
     show<&Config::keyint>},
    {{"min-keyint", "0 to 1073741824, or auto", "auto", "Fewest frames from a keyframe to one at a scene cut", kChoice,
      kAny},
     set_min_keyint,
     show<&Config::min_keyint>},
    {{"scenecut", "0 to 100, or off", "40", "How readily a change of scene gets an I-frame", kChoice, kAny},
     [](Text text, Config& config) {
       config.scenecut = read_integer(text, 0, 100, {{"off", 0}});
     },
     show<&Config::scenecut>},
    {{"intra-refresh", kSwitch, "off", "Sweeps a column of intra blocks across the picture in place of keyframes",
      kChoice, kH264},
     [](Text text, Config& config) {
       config.intra_refresh = read_switch(text);
       if (!config.intra_refresh) return;
       config.bframes = 0;
       config.refs = 1;
     },
     show<&Config::intra_refresh>},
    {{"bframes", "0 to 16", kByPreset, "Most B-frames in a row", kChoice, kAny},
     [](Text text, Config& config) { config.bframes = std::min(read_integer(text, 0, 16), kMaxBframes); },
     show<&Config::bframes>},
    {{"b-pyramid", "none, strict, normal", "normal", "With none, no B-frame is a reference, so there is one in a row",
      kChoice, kH264},
     [](Text text, Config& config) {
       if (read_name<bool>(text, {{"none", true}, {"strict", false}, {"normal", false}}))
         config.bframes = std::min(config.bframes, 1);
     }},
    {{"b-adapt", "0 to 2", kByPreset, "Above 0, uses fewer B-frames where they do not pay", kChoice, kAny},
     [](Text text, Config& config) { config.adaptive_groups = read_integer(text, 0, 2) > 0; },
     [](const Config& config) { return shown(int{config.adaptive_groups}); }},
    {{"ref", "1 to 16", kByPreset, "Most reference frames to search in one direction", kChoice, kH264},
     [](Text text, Config& config) { config.refs = std::min(read_integer(text, 1, 16), kMaxRefs); },
     show<&Config::refs>},
    {{"weightp", "0 to 2", kByPreset, "Above 0, weights the prediction of P-frames in fades", kChoice, kH264},
     [](Text text, Config& config) { config.weighted_p = read_integer(text, 0, 2) > 0; },
     [](const Config& config) { return shown(int{config.weighted_p}); }},
    {{"weightb", kSwitch, kByPreset, "Weights the two predictions of a B-frame by their distance", kChoice, kH264},
     set_switch<&Config::weighted_b>,
     show<&Config::weighted_b>},
    {{"cabac", kSwitch, kByPreset, "Arithmetic coding; off uses CAVLC", kChoice, kH264},
     set_switch<&Config::cabac>,
     show<&Config::cabac>},
    {{"8x8dct", kSwitch, kByPreset, "The 8x8 transform and 8x8 intra prediction", kChoice, kH264},
     set_switch<&Config::transform_8x8>,
     show<&Config::transform_8x8>},
    {{"deblock", "on, off, or ALPHA:BETA, each from -6 to 6", "-1:-1", "The deblocking filter and its strength",
      kChoice, kH264},
     set_deblock,
     [](const Config& config) {
       return config.deblock ? formatted("{}:{}", config.deblock_alpha, config.deblock_beta) : "off";
     }},
    {{"slices", "0 to 512, or auto", "auto", "Slices in each picture; more cut latency and cost bits", kChoice, kAny},
     set_slices,
     show<&Config::slices>},
    {{"slice-max-size", "0 to 1000000000", "0", "Most bytes in a slice, such as 1200 for RTP; 0 is no limit", kChoice,
      kH264},
     set_integer<&Config::slice_max_size, 0, 1000000000>,
     show<&Config::slice_max_size>},
    {{"aud", kSwitch, "off", "Starts each packet with an access unit delimiter", kChoice, kH264},
     set_switch<&Config::delimiters>,
     show<&Config::delimiters>},

    {{"qpel", kSwitch, "off", "Quarter-sample motion, which many older players lack", kChoice, kMpeg4},
     set_switch<&Config::quarter_sample>,
     show<&Config::quarter_sample>},
    {{"mpeg-quant", kSwitch, "off", "MPEG's quantisation and default matrices, in place of H.263's", kChoice, kMpeg4},
     set_switch<&Config::mpeg_quant>,
     show<&Config::mpeg_quant>},

    {{"profile", "baseline, main, high, high10, high422, high444; for mpeg4 simple, advanced-simple",
      "the lowest that has the tools; for mpeg4 advanced-simple", "Turns off the tools that the profile lacks", kChoice,
      kAny},
     set_profile,
     [](const Config& config) {
       return std::string(std::ranges::find(config.codec->profiles, config.profile, &NamedNumber::number)->name);
     }},
    {{"level", "auto, 1 to 1.3, 2 to 2.2, 3 to 3.2, 4 to 4.2, 5 to 5.2, 6 to 6.2; 41 is 4.1; for mpeg4 1 to 6, 3b, 4a",
      "auto", "The level to fit and signal", kChoice, kAny},
     set_level,
     [](const Config& config) { return config.codec->levels(config).front().name; }},

    {{"device", "auto, cpu, cuda, cuda:N, check", "auto", "Where the kernels run; auto heeds WARPENC_DEVICE", kChoice,
      kAny},
     set_device},
    {{"overlap", kSwitch, "on", "With timing, off runs the stages one at a time, so that each is timed alone", kChoice,
      kAny},
     set_switch<&Config::overlap>,
     show<&Config::overlap>},
    {{"threads", "0 to 1024, or auto", "auto", "Host threads; 0 or auto uses every core", kChoice, kAny},
     [](Text text, Config& config) {
       config.threads = read_integer(text, 0, kMaxThreads, {{"auto", 0}});
     },
     show<&Config::threads>},
    {{"recon", kSwitch, "off", "Gives each packet the picture that a decoder will show", kChoice, kAny},
     set_switch<&Config::recon>,
     show<&Config::recon>},
    {{"psnr", kSwitch, "off", "Gives each packet its squared error", kChoice, kAny},
     set_switch<&Config::psnr>,
     show<&Config::psnr>},
    {{"timing", kSwitch, "off", "Measures the time of each stage", kChoice, kAny},
     set_switch<&Config::timing>,
     show<&Config::timing>},
};

}  // namespace

std::span<const Key> keys() { return kKeys; }

}  // namespace warpenc::settings
