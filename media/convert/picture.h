// A frame on its way to the encoder.
#pragma once

#include <cstdint>
#include <vector>

#include "media/base/video_format.h"

namespace warpenc::media {

// As warpenc_sei.
struct SeiMessage {
  int type;
  std::vector<uint8_t> payload;
};

struct Picture {
  AvPtr<AVFrame> frame;
  FrameTime time;
  std::vector<SeiMessage> messages;
  bool starts_scene = false;
};

}  // namespace warpenc::media
