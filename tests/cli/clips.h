// Generated inputs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::cli_test {

// A numbered frame is flat, and its luma tells its index.
constexpr int luma_of_frame(int index) { return 20 + index % 50 * 4; }

// Packed I420, with the chroma of an odd side rounded up.
std::string numbered_frame(int width, int height, int index);
std::string noise_frame(int width, int height, int index);

struct Y4m {
  int width = 48;
  int height = 32;
  int frames = 5;
  std::string tags = "F25:1";
  std::string frame_header = "FRAME\n";
  std::string (*picture)(int width, int height, int index) = numbered_frame;

  [[nodiscard]] std::string bytes() const;
};

struct Sound {
  AVCodecID codec = AV_CODEC_ID_AAC;
  double start = 0;  // In seconds.
  double length = 2;
  double click = 1;
};

// Numbered frames in the container that the name's extension calls for.
struct Movie {
  AVCodecID codec = AV_CODEC_ID_MPEG4;  // Or none, for only sound.
  int width = 48;
  int height = 32;
  AVRational timebase{1, 25};
  std::vector<int64_t> timestamps = count_from(0, 10);
  std::optional<std::array<uint8_t, 3>> rgb{};  // One colour, in place of the numbers.
  std::vector<Sound> sounds{};
  bool cover_art = false;  // Larger than the video.

  static std::vector<int64_t> count_from(int64_t first, int count);
  void save(const std::string& path) const;
};

}  // namespace warpenc::cli_test
