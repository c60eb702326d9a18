// The nominal rate of a video that has timestamps.
#pragma once

#include "media/read/demuxer.h"

namespace warpenc::media {

struct FrameRate {
  AVRational fps;
  bool is_measured = false;  // The file's own was wrong, and so are the durations that libav derives from it.
};

// Before any of the video is read.
FrameRate find_frame_rate(Demuxer& demuxer);

}  // namespace warpenc::media
