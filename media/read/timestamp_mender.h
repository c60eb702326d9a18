// Makes one track's timestamps rise strictly, and leaves good ones as they are.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::media {

// What a file's tracks have added to their timestamps at each jump, in microseconds. Sharing it keeps them in step.
using Jumps = std::vector<int64_t>;

class TimestampMender {
 public:
  TimestampMender(AVRational timebase, Jumps& jumps);

  // `timestamp` may be AV_NOPTS_VALUE. `duration` must be positive.
  int64_t mend(int64_t timestamp, int64_t duration);

 private:
  [[nodiscard]] int64_t after_last(int64_t timestamp);
  void jump(int64_t own_offset);

  AVRational timebase_;
  Jumps* jumps_;
  int64_t one_second_;
  int64_t offset_ = 0;  // Grows each time that the clock starts again.
  std::optional<int64_t> last_;
  int64_t last_duration_ = 0;
  int64_t last_given_ = AV_NOPTS_VALUE;
  bool last_mended_ = false;
};

}  // namespace warpenc::media
