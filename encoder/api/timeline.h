// Carries each frame's timestamps and tag past the reordering, and gives each packet its DTS.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "encoder/config/config.h"

namespace warpenc::api {

struct Stamps {
  int64_t pts = 0;
  int64_t dts = 0;
  int64_t duration = 0;
  void* tag = nullptr;
  Rational aspect{};
};

class Timeline {
 public:
  Timeline(Rational fps, Rational timebase, int reorder_depth);

  // Throws EncoderError if frames that start with these timestamps cannot come next.
  void check(int64_t pts, int64_t duration, int frames = 1) const;

  // A duration of 0 stands for one frame.
  [[nodiscard]] int64_t duration_of(int64_t duration) const { return duration == 0 ? frame_duration_ : duration; }

  // The next frame in display order.
  void add(int64_t pts, int64_t duration, void* tag, Rational aspect = {});

  // The stamps of the next packet in decoding order, which holds the frame with this index.
  Stamps take(int64_t frame);

  // Frames that were added and not yet taken.
  [[nodiscard]] size_t outstanding() const { return frames_.size(); }

 private:
  int64_t frame_duration_;
  int reorder_depth_;
  int64_t added_ = 0;
  int64_t last_pts_ = 0;
  std::map<int64_t, Stamps> frames_;
  std::deque<int64_t> decode_times_;
};

}  // namespace warpenc::api
