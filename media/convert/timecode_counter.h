// A timecode for every picture of the stream.
#pragma once

#include <optional>
#include <string>

#include "media/convert/picture.h"

namespace warpenc::media {

// It counts on from the format's, and from any that a frame brings of its own.
class TimecodeCounter {
 public:
  explicit TimecodeCounter(const VideoFormat& format) : format_(format), base_(format.timecode) {}

  // `pts` counts from the start of the output. Nothing if the timecode does not suit the rate.
  std::optional<warpenc_timecode> at(const AVFrame& frame, int64_t pts);

 private:
  const VideoFormat& format_;
  std::string last_brought_;
  std::string base_;
  int64_t base_pts_ = 0;
};

}  // namespace warpenc::media
