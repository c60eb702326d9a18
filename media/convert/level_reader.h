// The rows of an RGB or grey frame of any depth, floats too, as 16-bit levels.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::media {

inline constexpr int kWhiteLevel = 65535;

// What is brighter than white is clipped, and NaN is black.
int to_level(float value);

// Whether a LevelReader takes it: RGB or grey of 8 bits or more, with no palette or mosaic.
bool has_plain_samples(int format);

class LevelReader {
 public:
  // `channel` is 0 to 2 for red, green and blue. The frame must outlive the reader.
  LevelReader(const AVFrame& frame, int channel);

  // Valid until the next call.
  std::span<const uint32_t> row(int y);

 private:
  const AVFrame& frame_;
  int component_;
  std::vector<uint32_t> samples_;
};

}  // namespace warpenc::media
