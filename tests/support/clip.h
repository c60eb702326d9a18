// Seeded clips. Each frame is computed on demand, in integers, so a clip is the same on every machine.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "tests/support/picture.h"

namespace warpenc::test {

enum class Content {
  kSlowPan,       // Texture that moves by a fraction of a sample a frame.
  kFastPan,       // The same at 20 to 40 samples a frame.
  kObjects,       // Busy rectangles that cross a smooth background, each at its own speed.
  kNoise,         // Every sample random, in every frame.
  kFlat,          // One grey.
  kCheckerboard,  // 0 and 255 in all planes, inverted in each frame. The squares are 1 + seed % 8 wide.
  kText,          // Sharp glyphs that scroll and rest.
  kFade,          // A slow pan that fades to black.
  kCuts,          // The kinds above, a few frames of each.
  kNumbered,      // The low 16 bits of the frame's index, as a 4x4 grid of light and dark cells.
};
inline constexpr int kContentCount = static_cast<int>(Content::kNumbered) + 1;

struct Clip {
  Content content;
  int width;
  int height;
  int frames;
  uint32_t seed = 0;
  int depth = 8;  // At 10 bits, 255 becomes 1023.

  [[nodiscard]] Picture picture(int index) const;
  [[nodiscard]] std::vector<Picture> pictures() const;

  // A window of the clip's size that moves down one tall, still picture, or up if `lines` is negative.
  [[nodiscard]] std::vector<Picture> scrolled_by(int lines) const;
};

std::ostream& operator<<(std::ostream& out, const Clip& clip);

// Reads a numbered frame, which must be at least 16x16.
int read_number(const Picture& picture);

}  // namespace warpenc::test
