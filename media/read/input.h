// Which file to read, and how much of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "media/base/libav.h"
#include "media/files/file_names.h"

namespace warpenc::media {

struct Input {
  std::string path;              // Or a pattern of numbered images, or kStandardStream.
  std::optional<Size> raw_size;  // Makes it raw frames.
  std::string raw_format = "yuv420p";
  std::optional<AVRational> fps;  // For an input that has no timestamps.

  int64_t seek = 0;  // In microseconds, as is the next.
  std::optional<int64_t> duration;
  int64_t frames = INT64_MAX;

  bool uses_nvdec = true;  // Where it can.
  int decode_threads = 0;  // On the CPU. 0 is one for each core.

  bool will_shrink = false;  // It is scaled or cropped, and so may be larger than the encoder's limit.
};

// The most that an output of this rate lasts, in microseconds.
inline int64_t length_of(const Input& input, AVRational fps) {
  const int64_t length = input.duration.value_or(INT64_MAX);
  return input.frames < INT32_MAX ? std::min(length, av_rescale_q(input.frames, av_inv_q(fps), kMicroseconds)) : length;
}

}  // namespace warpenc::media
