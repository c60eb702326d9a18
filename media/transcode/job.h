// What to make of one input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "media/base/container.h"
#include "media/read/input.h"

namespace warpenc::media {

struct Crop {
  Size size;
  std::optional<Size> corner;  // Else it is centred.
};

struct Job {
  Input input;
  std::string output;
  const Container* container = nullptr;
  std::string dump_yuv;  // Empty for none.

  std::optional<Crop> crop;
  std::optional<Size> scale;  // A negative side follows the other.

  std::vector<std::string> devices{"auto"};
  int64_t part_frames = 2000;  // 0 for no parts.
  int64_t target_size = 0;     // In bytes.
  bool overwrite = false;
  bool audio = true;
  std::map<std::string, std::string> settings;  // All but the device and those that describe the input.
  std::optional<std::string> pass_text;         // What the pass before left, where passes use no file.

  [[nodiscard]] std::string setting(const std::string& key, const std::string& otherwise = "") const {
    return settings.contains(key) ? settings.at(key) : otherwise;
  }
  [[nodiscard]] std::string_view codec() const {
    return av_strcasecmp(setting("codec").c_str(), "mpeg4") == 0 ? "mpeg4" : "h264";
  }
};

}  // namespace warpenc::media
