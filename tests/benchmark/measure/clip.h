// 4:2:0 footage in memory, of 8 bits or of 10 in words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace warpenc::bench {

struct Plane {
  const uint8_t* data = nullptr;
  ptrdiff_t pitch = 0;
  int width = 0;
  int height = 0;
  int depth = 8;

  [[nodiscard]] int row_bytes() const { return depth == 8 ? width : 2 * width; }
};

struct Clip {
  int width = 0;
  int height = 0;
  int depth = 8;
  int fps_num = 25;
  int fps_den = 1;
  bool on_gpu = false;
  bool borrowed = false;                // warpenc gets each frame in a buffer that it lent.
  std::vector<const uint8_t*> frames;   // Packed I420 or I010.
  std::shared_ptr<const void> storage;  // Keeps `frames` valid.

  [[nodiscard]] int count() const { return static_cast<int>(frames.size()); }
  [[nodiscard]] size_t frame_bytes() const { return static_cast<size_t>(width) * height * 3 / (depth == 8 ? 2 : 1); }

  // Past its end the clip plays backwards, then forwards again, so a stream of any length has no cut.
  [[nodiscard]] Plane plane(int frame, int component) const;
  [[nodiscard]] int period() const { return count() > 1 ? 2 * count() - 2 : 1; }
  [[nodiscard]] Clip with_length(int length) const;
};

// Maps a Y4M file, with all its pages resident. Throws if it is not whole frames of such footage.
Clip load_y4m(const std::string& path);

}  // namespace warpenc::bench
