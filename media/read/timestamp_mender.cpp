#include "media/read/timestamp_mender.h"

#include <algorithm>

namespace warpenc::media {

TimestampMender::TimestampMender(AVRational timebase, Jumps& jumps)
    : timebase_(timebase),
      jumps_(&jumps),

      one_second_(av_rescale_q(1, {1, 1}, timebase)) {}

int64_t TimestampMender::mend(int64_t timestamp, int64_t duration) {
  const bool missing = timestamp == AV_NOPTS_VALUE;
  const int64_t result = last_ ? after_last(timestamp) : missing ? 0 : timestamp;
  last_mended_ = missing || result != timestamp + offset_;
  last_ = result;
  last_duration_ = duration;
  if (!missing) last_given_ = timestamp;
  return result;
}

void TimestampMender::jump(int64_t own_offset) {
  const int64_t own = av_rescale_q(own_offset, timebase_, kMicroseconds);
  const auto shared =
      std::ranges::find_if(*jumps_, [own](int64_t other) { return std::abs(other - own) < AV_TIME_BASE; });
  offset_ = shared != jumps_->end() ? av_rescale_q(*shared, kMicroseconds, timebase_) : own_offset;
  if (shared == jumps_->end()) jumps_->push_back(own);
}

int64_t TimestampMender::after_last(int64_t timestamp) {
  const int64_t expected = *last_ + last_duration_;
  if (timestamp == AV_NOPTS_VALUE) return expected;
  // Recordings that were joined: the later one keeps its own spacing.
  if (last_given_ != AV_NOPTS_VALUE && timestamp + offset_ <= *last_ && timestamp < last_given_ - one_second_) {
    jump(expected - timestamp);
  }
  if (timestamp + offset_ > *last_) return timestamp + offset_;
  const bool clock_stands_still = last_mended_ && timestamp == last_given_;
  if (clock_stands_still) return expected;
  // Half a step lets the true timestamps catch up, where a whole one would leave all that follows late.
  return *last_ + std::max<int64_t>(1, last_duration_ / 2);
}

}  // namespace warpenc::media
