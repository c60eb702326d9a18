// Turns timestamps into the times that rate control counts in.
#pragma once

#include <cstdint>
#include <deque>

#include "encoder/frames/frame_request.h"

namespace warpenc::rate {

class FrameClock {
 public:
  FrameClock(const Config& config, int reorder_depth);

  // For the next frame in display order. The duration is above 0.
  FrameTime next(int64_t pts, int64_t duration);

 private:
  struct Moment {
    double seconds;
    int64_t tick;
  };

  // The HRD can signal only whole ticks, so with one, the buffer is counted in those.
  [[nodiscard]] double between(const Moment& from, const Moment& to) const;
  [[nodiscard]] Moment moment_at(double seconds, int64_t earliest_tick) const;

  double unit_seconds_;
  double tick_seconds_;
  bool in_ticks_;
  int reorder_depth_;
  int64_t first_pts_ = 0;
  double end_ = 0;
  std::deque<Moment> decodings_;  // From the last frame's picture on.
};

}  // namespace warpenc::rate
