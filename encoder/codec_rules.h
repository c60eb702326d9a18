// All that the codec-neutral parts of the encoder ask of a codec.
#pragma once

#include <cstdint>
#include <memory>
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

struct LevelFacts {
  int code;  // As the stream has it.
  std::string name;
  int64_t max_bitrate;  // 0 where the stream is past every level anyway.
};

// Rate control's forecasts were fitted to H.264.
struct SizeModel {
  double least_mb_bits[3];  // By rate::Kind, beside what the forecasts count.
  double scale;
};

struct CodecRules {
  // Settles the level, and cuts the settings to what it and the codec allow. The others need this done.
  void (*fit)(Config& config, const Log& log);
  LevelFacts (*level)(const Config& config);
  // The most frames that are decoded before a frame and shown after it.
  int (*reorder_depth)(const Config& config);
  std::vector<uint8_t> (*headers)(const Config& config);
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
