// Which file to read, and how much of it.
#pragma once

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

  bool will_shrink = false;  // It is scaled or cropped, and so may be larger than the encoder's limit.
};

}  // namespace warpenc::media
