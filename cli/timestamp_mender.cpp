#include "cli/timestamp_mender.h"

#include <algorithm>

namespace warpenc::cli {

TimestampMender::TimestampMender(AVRational timebase) : one_second_(av_rescale_q(1, {1, 1}, timebase)) {}

int64_t TimestampMender::mend(int64_t timestamp, int64_t duration) {
  const bool missing = timestamp == AV_NOPTS_VALUE;
  const int64_t result = last_ ? after_last(timestamp) : missing ? 0 : timestamp;
  last_mended_ = missing || result != timestamp + offset_;
  last_ = result;
  last_duration_ = duration;
  if (!missing) last_given_ = timestamp;
  return result;
}

int64_t TimestampMender::after_last(int64_t timestamp) {
  const int64_t expected = *last_ + last_duration_;
  if (timestamp == AV_NOPTS_VALUE) return expected;
  if (timestamp + offset_ > *last_) return timestamp + offset_;
  if (last_given_ != AV_NOPTS_VALUE && timestamp < last_given_ - one_second_) {
    // Recordings that were joined: the later one keeps its own spacing.
    offset_ = expected - timestamp;
    return expected;
  }
  const bool clock_stands_still = last_mended_ && timestamp == last_given_;
  if (clock_stands_still) return expected;
  // Half a step lets the true timestamps catch up, where a whole one would leave all that follows late.
  return *last_ + std::max<int64_t>(1, last_duration_ / 2);
}

}  // namespace warpenc::cli
