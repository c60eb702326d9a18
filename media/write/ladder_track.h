// What a ladder's master playlist or manifest says of one of its streams.
#pragma once

#include <cstdint>
#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

struct LadderTrack {
  AVStream* stream = nullptr;
  std::string name;     // Of its files.
  std::string codec{};  // Of a finished video, as RFC 6381 names it.
  int64_t packets = 0;
  int64_t end = 0;  // In microseconds from the first frame.

  [[nodiscard]] bool is_video() const { return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO; }
};

}  // namespace warpenc::media
