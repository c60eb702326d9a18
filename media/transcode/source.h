// An input file, as a feeder of frames.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "media/base/listener.h"
#include "media/base/stopwatch.h"
#include "media/base/video_format.h"
#include "media/transcode/job.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::media {

class Demuxer;

// Given the number of frames so far, whether to send another.
using GoesOn = std::function<bool(int64_t)>;

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const VideoFormat& format() const = 0;

  // Sends frames while `goes_on` agrees, and calls `after_frame` after each. The source pushes,
  // so that it can have several of the encoder's buffers on loan, and is done with them all when this returns or
  // throws.
  virtual void feed(Encoder& encoder, const GoesOn& goes_on, const std::function<void()>& after_frame) = 0;

  [[nodiscard]] virtual int64_t damaged_frames() const { return 0; }
  [[nodiscard]] virtual std::vector<StageTime> stage_times() const = 0;

  // Where the input's other tracks come from. Null if it can have none.
  virtual Demuxer* demuxer() { return nullptr; }
};

std::unique_ptr<Source> open_source(const Job& job, Listener& listener);

// Once it has been read.
void notice_damage(Source& source, Listener& listener);

}  // namespace warpenc::media
