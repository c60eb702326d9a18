// All that the codec-neutral parts of the encoder ask of a codec.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "encoder/config.h"

namespace warpenc {

namespace runtime {
class Device;
}
class PictureCoder;
struct Capacity;
struct CodedPicture;
struct Layout;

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

struct CodecRules {
  // Settles the level, and cuts the settings to what it and the codec allow. The others need this done.
  void (*fit)(Config& config, const Log& log);
  // The settings' own level, and then the higher ones that their stream could declare in its place.
  std::vector<LevelFacts> (*levels)(const Config& config);
  // The most frames that are decoded before a frame and shown after it.
  int (*reorder_depth)(const Config& config);
  std::vector<uint8_t> (*headers)(const Config& config);
  // Turns each copy of the headers of `from` into those of `to`, which differs in the level or `fixed_rate` alone. The
  // bytes may be a packet or part of a file. Returns whether there was one.
  bool (*restate)(const Config& from, const Config& to, std::span<uint8_t> bytes);
  // Makes a picture at least `bytes` larger, but no more than `most`.
  void (*add_filler)(size_t bytes, size_t most, CodedPicture& picture);
  std::unique_ptr<PictureCoder> (*make_coder)(const Config& config, runtime::Device& device, const Layout& layout,
                                              const Capacity& capacity);
  SizeModel sizes;
};

namespace h264 {
extern const CodecRules kRules;
}
namespace mpeg4 {
extern const CodecRules kRules;
}

inline const CodecRules& rules_of(const Config& config) {
  return config.codec == Codec::kMpeg4 ? mpeg4::kRules : h264::kRules;
}

}  // namespace warpenc
