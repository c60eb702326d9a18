// Makes one track's timestamps rise strictly, and leaves good ones as they are.
#pragma once

#include <cstdint>
#include <optional>

#include "cli/libav.h"

namespace warpenc::cli {

class TimestampMender {
 public:
  explicit TimestampMender(AVRational timebase);

  // `timestamp` may be AV_NOPTS_VALUE. `duration` must be positive.
  int64_t mend(int64_t timestamp, int64_t duration);

 private:
  [[nodiscard]] int64_t after_last(int64_t timestamp);

  int64_t one_second_;
  int64_t offset_ = 0;  // Grows each time that the clock starts again.
  std::optional<int64_t> last_;
  int64_t last_duration_ = 0;
  int64_t last_given_ = AV_NOPTS_VALUE;
  bool last_mended_ = false;
};

}  // namespace warpenc::cli
