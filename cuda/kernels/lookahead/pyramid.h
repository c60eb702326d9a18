// A source frame's luma at a half to a sixteenth of its size, for the lookahead.
#pragma once

#include "cuda/kernels/core/picture.h"

namespace warpenc {

inline constexpr int kPyramidLevels = 4;
inline constexpr int kPyramidPad = 16;

// A level is whole blocks of 8x8, padded. At level 0, half size, a block is a macroblock.
struct PyramidLevel {
  int columns;
  int rows;
  int pitch;
  int start;        // Of its memory, within the pyramid.
  int first_block;  // Within a field of vectors for all levels.

  [[nodiscard]] constexpr int blocks() const { return columns * rows; }
  [[nodiscard]] constexpr int bytes() const { return pitch * (8 * rows + 2 * kPyramidPad); }
  [[nodiscard]] constexpr int offset(int x, int y) const { return start + (y + kPyramidPad) * pitch + x + kPyramidPad; }
};

// Level kPyramidLevels starts where the pyramid ends.
constexpr PyramidLevel pyramid_level(const Layout& layout, int level) {
  PyramidLevel result{};
  for (int i = 0; i <= level; ++i) {
    const int columns = divide_up(layout.mb_width, 1 << i);
    result = {columns, divide_up(layout.mb_height, 1 << i), 8 * columns + 2 * kPyramidPad,
              result.start + result.bytes(), result.first_block + result.blocks()};
  }
  return result;
}

// Makes a level from the one above it, or from the picture. A lane writes four means of 2x2 samples.
struct Downscale {
  static constexpr const char* kName = "pyramid";
  using Scratch = NoScratch;
  struct Job {
    const uint8_t* larger;  // Its first sample. It is padded by 8 or more.
    int larger_pitch;
    int larger_width;
    int larger_height;
    PyramidLevel level;
    uint8_t* pyramid;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.level.bytes() / 4, kLanes); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.each([&](int lane) {
      const int byte = 4 * (index * kLanes + lane);
      if (byte >= job.level.bytes()) return;
      const int y = clamp(2 * (byte / job.level.pitch - kPyramidPad), 0, job.larger_height - 2);
      const int x = clamp(2 * (byte % job.level.pitch - kPyramidPad), -8, job.larger_width);
      const uint8_t* above = job.larger + y * job.larger_pitch + x;
      const auto mean = [&](int word, uint32_t pair) {
        const int upper = dot(load<uint32_t>(above + 4 * word), pair, 2);
        return dot(load<uint32_t>(above + job.larger_pitch + 4 * word), pair, upper) >> 2;
      };
      constexpr uint32_t kLeft = pack(1, 1, 0, 0);
      constexpr uint32_t kRight = pack(0, 0, 1, 1);
      store(job.pyramid + job.level.start + byte,
            pack(mean(0, kLeft), mean(0, kRight), mean(1, kLeft), mean(1, kRight)));
    });
  }
};

}  // namespace warpenc
