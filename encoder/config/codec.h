// The one seam between a codec and the rest of the encoder, which never asks which codec it has.
// Each codec fills in a Codec in its codec.cpp, and has a row in codecs/table.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoder/config/presets.h"
#include "warpenc/warpenc.h"

namespace warpenc {

class PictureCoder;
struct CodedPicture;
struct CoderParts;
struct Config;

using Log = std::function<void(warpenc_log_level, const std::string&)>;

struct NamedNumber {
  const char* name;
  int number;
};

// Why a codec cannot take the settings: the message is the key and its value, if there is a key, and then the cause.
struct Objection {
  const char* key;
  std::string cause;
};

// What a level allows a stream of the settings' size and profile. By default, anything.
struct LevelFacts {
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  int number;  // As Config has it.
  int code;    // As the stream has it.
  std::string name;
  double bitrate = kNoLimit;
  double buffer = kNoLimit;        // In bits.
  double picture_seconds = 0;      // The time that a decoder may take for a picture.
  double first_bits = kNoLimit;    // Of the first picture.
  double picture_rate = kNoLimit;  // Bits of any other, for each second since the one before.
};

// Rate control's forecasts were fitted to H.264.
struct SizeModel {
  double least_mb_bits[3];  // By rate::Kind, beside what the forecasts count.
  double scale;
};

// When a picture is decoded and shown, for a stream that signals its buffer.
struct PictureDelays {
  uint32_t initial = 0;  // Of a keyframe, in periods of a 90 kHz clock: how long the buffer has been filling,
  uint32_t spare = 0;    // and how much longer it could.
  int64_t removal = 0;   // In fields: from the decoding of the last keyframe before it,
  int64_t output = 0;    // and from its own to its display.
};

struct HrdSyntax {
  int rate_unit;  // The rate and the size are signalled as multiples of these.
  int size_unit;
  void (*add_delays)(const Config& config, const PictureDelays& delays, CodedPicture& picture);
};

struct Codec {
  const char* name;
  warpenc_codec id;

  // Settings, in the order in which they are used.
  void (*apply_preset)(Preset preset, Config& config);
  std::span<const NamedNumber> profiles;
  void (*keep_to_profile)(Config& config);
  std::span<const NamedNumber> lettered_levels{};  // The others are numbers, kept as ten times that.
  bool (*is_level)(int level);                     // In any profile.
  std::optional<Objection> (*objection)(const Config& config) = nullptr;
  // Settles the profile and the level, and cuts the settings to what they allow. All below need this done.
  void (*fit)(Config& config, const Log& log);

  // What the shared stages do differently.
  bool flat_groups = false;     // B-frames lean on anchors alone, and on both alike.
  bool rounds_qps = false;      // Its kernels take QPs with fractions.
  bool always_bt601 = false;    // Its players read no colour tags.
  int (*scaled_qp_q8)(int qp);  // From its own QPs to the scale of core/qp.h.
  SizeModel sizes;

  // The stream.
  std::unique_ptr<PictureCoder> (*make_coder)(CoderParts parts);
  std::vector<uint8_t> (*headers)(const Config& config);
  // The most frames that are decoded before a frame and shown after it.
  int (*reorder_depth)(const Config& config);
  // The settings' own level, and then the higher ones that their stream could declare in its place.
  std::vector<LevelFacts> (*levels)(const Config& config);
  // Turns each copy of the headers of `from` into those of `to`, which differs in the level or `fixed_rate` alone. The
  // bytes may be a packet or part of a file. Returns whether there was one.
  bool (*restate)(const Config& from, const Config& to, std::span<uint8_t> bytes);
  // Makes a picture at least `bytes` larger, but no more than `most`.
  void (*add_filler)(size_t bytes, size_t most, CodedPicture& picture);
  const HrdSyntax* hrd = nullptr;
  // Whether only the encoder may write SEI messages of this type. Null where the codec has none at all.
  bool (*is_encoders_sei)(int type) = nullptr;
};

}  // namespace warpenc
