// What the command line asks for one input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "media/base/container.h"

namespace warpenc::cli {

inline constexpr const char* kStandardStream = "-";

struct Crop {
  Size size;
  std::optional<Size> corner;  // Else it is centred.
};

struct Options {
  std::string input;
  std::string output;
  const Container* container = nullptr;
  std::string dump_yuv;    // Empty for none.
  std::string stats_json;  // Likewise.

  std::optional<Size> input_size;  // Makes the input raw frames.
  std::string input_format = "yuv420p";
  std::optional<AVRational> fps;

  int64_t seek = 0;  // In microseconds, as is the next.
  std::optional<int64_t> duration;
  int64_t frames = INT64_MAX;
  std::optional<Crop> crop;
  std::optional<Size> scale;  // A negative side follows the other.

  std::vector<std::string> devices{"auto"};
  int64_t part_frames = 2000;  // 0 for no parts.
  int64_t target_size = 0;     // In bytes.
  bool overwrite = false;
  bool audio = true;
  bool stats = false;
  std::map<std::string, std::string> settings;  // All but the device and those that describe the input.
  std::optional<std::string> pass_text;         // What the pass before left, where passes use no file.

  [[nodiscard]] std::string setting(const std::string& key, const std::string& otherwise = "") const {
    return settings.contains(key) ? settings.at(key) : otherwise;
  }
  [[nodiscard]] std::string_view codec() const {
    return av_strcasecmp(setting("codec").c_str(), "mpeg4") == 0 ? "mpeg4" : "h264";
  }
};

}  // namespace warpenc::cli
