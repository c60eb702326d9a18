#include "encoder/rate/frame_clock.h"

#include <algorithm>
#include <cmath>

namespace warpenc::rate {

FrameClock::FrameClock(const Config& config, int reorder_depth)
    : unit_seconds_(static_cast<double>(config.timebase.num) / static_cast<double>(config.timebase.den)),
      tick_seconds_(config.frame_seconds() / 2),
      in_ticks_(config.hrd != Hrd::kNone),
      reorder_depth_(reorder_depth) {}

double FrameClock::between(const Moment& from, const Moment& to) const {
  return in_ticks_ ? static_cast<double>(to.tick - from.tick) * tick_seconds_ : to.seconds - from.seconds;
}

FrameClock::Moment FrameClock::moment_at(double seconds, int64_t earliest_tick) const {
  constexpr double kLastTick = 1e18;
  const double tick = std::clamp(std::floor(seconds / tick_seconds_ + 0.5), -kLastTick, kLastTick);
  return {seconds, std::max(static_cast<int64_t>(tick), earliest_tick)};
}

// Pictures are decoded at their DTS, as api::Timeline gives it.
FrameTime FrameClock::next(int64_t pts, int64_t duration) {
  const double length = static_cast<double>(duration) * unit_seconds_;
  const bool first = decodings_.empty();
  const auto append = [&](double seconds) {
    decodings_.push_back(moment_at(seconds, decodings_.empty() ? INT64_MIN : decodings_.back().tick + 1));
  };
  if (first) {
    first_pts_ = pts;
    for (int early = reorder_depth_; early > 0; --early) append(-early * length);
  }
  const double start = static_cast<double>(static_cast<uint64_t>(pts) - first_pts_) * unit_seconds_;
  append(start);
  const Moment before = decodings_.front();
  if (!first) decodings_.pop_front();
  const Moment& own = decodings_.front();

  FrameTime time;
  time.seconds = std::max(start + length - end_, 0.0);
  time.gap_before = between(before, own);
  time.gap_after = between(own, reorder_depth_ > 0 ? decodings_[1] : moment_at(start + length, own.tick + 1));
  time.shown_tick = decodings_.back().tick;
  time.decoded_tick = own.tick;
  end_ += time.seconds;
  return time;
}

}  // namespace warpenc::rate
