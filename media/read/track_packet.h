// A packet, with the stream that describes it.
#pragma once

#include <memory>

#include "media/base/libav.h"

namespace warpenc::media {

// Keeps its section's description alive.
using StreamRef = std::shared_ptr<AVStream>;

struct TrackPacket {
  AvPtr<AVPacket> data;  // Its stream_index is the number of the track.
  StreamRef stream;
  int64_t serial = 0;  // Rises through a demuxer's queues.
};

}  // namespace warpenc::media
