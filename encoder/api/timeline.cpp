#include "encoder/api/timeline.h"

#include <algorithm>

#include "encoder/api/guard.h"
#include "encoder/base/text.h"

namespace warpenc::api {
namespace {

// With these, a PTS less 16 durations cannot overflow.
constexpr int64_t kMaxPts = int64_t{1} << 62;
constexpr int64_t kMaxDuration = int64_t{1} << 56;

int64_t ticks_per_frame(Rational fps, Rational timebase) {
  const int64_t num = fps.den * timebase.den;  // Each term is below 2^31.
  const int64_t den = fps.num * timebase.num;
  return std::max<int64_t>(1, (num + den / 2) / den);
}

}  // namespace

Timeline::Timeline(Rational fps, Rational timebase, int reorder_depth)
    : frame_duration_(ticks_per_frame(fps, timebase)), reorder_depth_(reorder_depth) {}

void Timeline::check(int64_t pts, int64_t duration, int frames) const {
  if (pts < -kMaxPts || pts > kMaxPts) refuse_argument(formatted("the frame's pts is {}: use -2^62 to 2^62", pts));
  if (duration < 0 || duration > kMaxDuration) {
    refuse_argument(formatted("the frame's duration is {}: use 0 to 2^56", duration));
  }
  if (frames - 1 > (kMaxPts - std::max<int64_t>(pts, 0)) / duration_of(duration)) {
    refuse_argument(formatted("{} frames from the pts {} pass 2^62", frames, pts));
  }
  if (added_ > 0 && pts <= last_pts_) {
    refuse_argument(formatted("the frame's pts is {}: it must be above the previous frame's, {}", pts, last_pts_));
  }
}

// Packet n is decoded when frame n - depth is shown. No frame is coded more than `depth` places late, so that is
// never after its own PTS. The first packets step back by the first frame's duration, the only one that is sure to be
// known by then: a DTS must not depend on how far the caller has got.
void Timeline::add(int64_t pts, int64_t duration, void* tag, Rational aspect) {
  duration = duration_of(duration);
  if (added_ == 0) {
    for (int early = reorder_depth_; early > 0; --early) decode_times_.push_back(pts - early * duration);
  }
  decode_times_.push_back(pts);
  frames_.emplace(added_++, Stamps{.pts = pts, .duration = duration, .tag = tag, .aspect = aspect});
  last_pts_ = pts;
}

Stamps Timeline::take(int64_t frame) {
  const auto entry = frames_.extract(frame);
  if (!entry) throw EncoderError(WARPENC_ERROR_INTERNAL, formatted("frame {} was coded, but is not pending", frame));
  Stamps stamps = entry.mapped();
  stamps.dts = decode_times_.front();
  decode_times_.pop_front();
  return stamps;
}

}  // namespace warpenc::api
