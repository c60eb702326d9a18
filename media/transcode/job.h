// What to make of one input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "media/base/container.h"
#include "media/read/input.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::media {

struct Crop {
  Size size;
  std::optional<Size> corner;  // Else it is centred.
};

// One size of a ladder.
struct Rung {
  int lines = 0;        // It fits the 16:9 picture of this height, either way up.
  double kilobits = 0;  // A second. 0 for what suits its size.
};

// How to cut an input into clips, in one of three ways. Times are in microseconds from the first frame.
struct Clips {
  struct Range {
    int64_t start;
    int64_t end = INT64_MAX;
  };
  std::vector<Range> ranges;  // In any order, and they may overlap. Each takes the frames that start in it.
  int64_t every = 0;
  std::optional<int64_t> shortest_scene;  // A cut that comes sooner after the last is passed over.
};

struct Job {
  Input input;
  std::string output;
  const Container* container = nullptr;
  std::string dump_yuv;  // Empty for none.

  std::optional<Crop> crop;
  std::optional<Size> scale;             // A negative side follows the other.
  std::optional<AVRational> output_fps;  // Frames are dropped and repeated to make this rate.

  // The file's tags, over those of the input and in this order. An empty value removes one.
  std::vector<std::pair<std::string, std::string>> tags;

  std::optional<Clips> clips;  // Each gets the output's name with its number.

  // For HLS and DASH.
  std::vector<Rung> rungs;                // Empty for the usual ones.
  std::optional<int64_t> segment_length;  // In microseconds.

  std::vector<std::string> devices{"auto"};
  int64_t part_frames = 2000;  // 0 for no parts.
  int64_t target_size = 0;     // In bytes.
  bool overwrite = false;
  bool audio = true;
  std::map<std::string, std::string> settings;  // All but the device and those that describe the input.
  std::optional<std::string> pass_text;         // What the pass before left, where passes use no file.

  [[nodiscard]] Settings choices() const;
  // As the library reads it, once the preset and the others have applied.
  [[nodiscard]] std::string setting(const std::string& key) const { return choices().value(key); }
  // The same without the others, which may be incomplete until the bitrate for a target size is known.
  [[nodiscard]] std::string setting_alone(const std::string& key) const;
  // As it was typed.
  [[nodiscard]] std::string given(const std::string& key, const std::string& otherwise = "") const;
  [[nodiscard]] std::string codec() const { return setting_alone("codec"); }
  [[nodiscard]] std::optional<int> chosen_depth() const;
  [[nodiscard]] bool is_lossless() const;
};

}  // namespace warpenc::media
