// An encoder's settings after preset, tune, the user's keys, profile and level have all been applied.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cuda/kernels/core/qp.h"
#include "encoder/base/rational.h"
#include "encoder/config/codec.h"
#include "encoder/config/presets.h"
#include "encoder/config/tuning.h"

namespace warpenc {

// kCheck is the CPU backend with lanes and blocks out of order, on poisoned scratch: it finds races.
enum class DeviceKind { kAuto, kCpu, kCuda, kCheck };

// Code points of the VUI (Annex E).
struct Colour {
  int primaries = 2;
  int transfer = 2;
  int matrix = 2;
  std::optional<bool> full_range;
  std::optional<int> chroma_location;

  // In half pixels from the first of the four that share a chroma sample (Figure E-1).
  [[nodiscard]] int chroma_site_x() const { return chroma_location.value_or(0) % 2; }
  [[nodiscard]] int chroma_site_y() const { return chroma_location < 2 ? 1 : chroma_location < 4 ? 0 : 2; }
  bool operator==(const Colour&) const = default;
};

// The screen that HDR was graded on (clause D.2.29).
struct MasteringDisplay {
  std::array<int, 8> chromaticities{};  // x and y of green, blue, red and white, in units of 0.00002.
  int max_luminance = 0;                // In units of 0.0001 nits, as is the next.
  int min_luminance = 0;
};

// In nits, and 0 where unknown (clause D.2.31).
struct LightLevels {
  int brightest_pixel = 0;  // MaxCLL
  int brightest_frame = 0;  // MaxFALL
};

// What may change in mid-stream. Rates are in bit/s, and 0 where unset. QPs are the codec's own: see rate/qp_scale.h.
// They mean the same at each depth, so at 10 bits they go down to -12.
struct Rate {
  std::optional<int> qp;  // Constant QP of P-frames.
  int crf_q8 = 23 << 8;   // Unless there is a QP or a bitrate.
  int64_t bitrate = 0;
  int64_t max_bitrate = 0;  // At which the buffer fills.
  int64_t buffer = 0;       // In bits.
  int min_qp = 1;
  int max_qp = 51;

  [[nodiscard]] bool is_constant() const { return bitrate > 0 && bitrate == max_bitrate; }
};

struct Crop {
  int width = 0;
  int height = 0;
  int x = 0;
  int y = 0;
};

enum class Hrd { kNone, kVbr, kCbr };

struct Config {
  const Codec* codec = nullptr;
  int width = 0;
  int height = 0;
  int depth = 8;
  bool lossless = false;  // The QP is then the lowest of the depth, and constant.
  Rational fps{25, 1};
  Rational timebase{1, 25};
  bool fixed_rate = false;  // The headers say that frames follow each other at exactly `fps`.
  Rational sample_aspect;   // 0:1 where unknown.
  Colour colour;            // The stream's.
  Colour input_colour;      // That of frames which do not say.
  std::optional<MasteringDisplay> mastering_display;
  std::optional<LightLevels> light_levels;
  bool keep_colour = false;
  bool rgb = false;
  bool timecodes = false;

  std::optional<Crop> crop;
  bool scale = false;
  int denoise = 0;

  int profile = 0;                 // As the codec numbers them.
  bool profile_is_chosen = false;  // By the user.
  int level = 0;  // Ten times its number, and 0 for the lowest that serves. mpeg4/level.h has two exceptions.
  bool level_is_chosen = false;  // By the user.
  bool rewritable = false;       // The caller corrects the finished stream's headers.
  bool cabac = true;
  bool transform_8x8 = true;
  bool deblock = true;
  int deblock_alpha = -1;  // slice_alpha_c0_offset_div2
  int deblock_beta = -1;   // slice_beta_offset_div2
  int chroma_qp_offset = 2;
  int psy_rd_q8 = 256;  // How much keeping texture counts in the choice of modes, and of levels beyond that.
  int psy_trellis_q8 = 0;
  bool weighted_p = true;  // weighted_pred_flag
  bool weighted_b = true;  // Implicit weights: weighted_bipred_idc 2.

  bool quarter_sample = false;  // MPEG-4's, as is the next.
  bool mpeg_quant = false;

  int slices = 1;     // At most one for each row of macroblocks.
  int slice_mbs = 0;  // Unless the caller counts the slices, there is one for this many macroblocks. 0 for one in all.
  int most_slices = 0;     // If set, a P-frame has from half of `slices` up to this many, by its size.
  int band = 0;            // The most diagonals that a P-frame's motion settles in one wavefront. 0 for all.
  int slice_max_size = 0;  // In bytes. Slices are cut further until each fits. 0 for no limit.

  bool delimiters = false;
  bool intra_refresh = false;  // A wave of intra columns takes the place of each IDR that is due.
  int keyint = 250;
  int min_keyint = 25;  // A cut sooner after an IDR gets a plain I-frame.
  int scenecut = 40;
  bool adaptive_groups = true;
  int bframes = 7;  // The most B-frames in a row: 0 to 15, cut to what the level's picture buffer holds.
  int refs = 1;     // The most references in one list: 1 to kMaxRefs.
  bool zero_latency = false;
  int lookahead = 0;  // Frames past a group whose motion shapes its QPs.

  Rate rate;
  int buffer_start_q8 = 230;  // How full it is when the first picture leaves it.
  Hrd hrd = Hrd::kNone;
  bool filler = false;
  bool reads_pass = false;
  bool writes_pass = false;
  std::string pass_file = "warpenc.pass";
  std::shared_ptr<const std::string> pass_text;  // If set, it stands in for the file.

  int aq_strength_q8 = 1 << 8;  // 0 turns adaptive quantisation off.
  bool propagate = true;        // Lower the QP of blocks that later frames lean on.

  bool temporal_filter = true;

  Efforts efforts;
  Tuning tuning;

  DeviceKind device = DeviceKind::kAuto;
  int device_index = 0;
  void* cuda_context = nullptr;
  std::function<void()> notify;  // With it, calls do not wait.
  bool overlap = true;           // Without it, and with `timing`, stages run one at a time.
  int threads = 0;               // 0 for the context's threads.
  bool recon = false;
  bool psnr = false;
  bool timing = false;

  // For the headers of a keyframe, once frames have changed the shape of their pixels.
  [[nodiscard]] Config with_aspect(const std::optional<Rational>& aspect) const {
    Config changed = *this;
    changed.sample_aspect = aspect.value_or(sample_aspect);
    return changed;
  }

  // Whether the sizes of pictures have a say in later QPs, or are noted.
  [[nodiscard]] bool watches_sizes() const { return rate.bitrate > 0 || rate.buffer > 0 || writes_pass; }
  [[nodiscard]] int qp_offset() const { return qp_offset_at(depth); }
  [[nodiscard]] double frame_seconds() const { return static_cast<double>(fps.den) / static_cast<double>(fps.num); }
  [[nodiscard]] int wave_frames() const { return intra_refresh ? std::min(keyint, mb_width()) : 0; }
  [[nodiscard]] int mb_width() const { return (width + 15) / 16; }
  [[nodiscard]] int mb_height() const { return (height + 15) / 16; }
};

}  // namespace warpenc
