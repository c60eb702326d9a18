// An input file, as a feeder of frames.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/console.h"
#include "cli/stopwatch.h"
#include "cli/video_format.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {

class Demuxer;

inline constexpr const char* kInterlacedNotice =
    "the video is interlaced; its fields are encoded together as progressive frames, so motion will show combing";

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const VideoFormat& format() const = 0;

  // Sends up to `limit` frames, calling `after_frame` after each, and returns how many. The source pushes, so that it
  // can have several of the encoder's buffers on loan, and is done with them all when this returns or throws.
  virtual int64_t feed(Encoder& encoder, int64_t limit, const std::function<void()>& after_frame) = 0;

  [[nodiscard]] virtual std::vector<StageTime> stage_times() const = 0;

  // Where the input's other tracks come from. Null if it can have none.
  virtual Demuxer* demuxer() { return nullptr; }
};

// `path` is "-" for standard input.
std::unique_ptr<Source> open_source(const std::string& path, Console& console);

}  // namespace warpenc::cli
