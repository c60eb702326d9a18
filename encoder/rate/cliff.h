// Noise costs nothing above some QP, where it is all quantised away, and very much a little below. No scaling of a
// forecast can follow such a cliff.
#pragma once

#include "encoder/rate/forecast.h"

namespace warpenc::rate {

// Remembers where a noisy group fell off.
class Cliff {
 public:
  // `foreseen` is the forecast of a group that took these bits.
  void compare(const GroupForecast& group, double qp, double bits, double foreseen) {
    if (group.is_noisy() && bits > kFall * foreseen) qp_ = qp + kMargin;
  }

  void pass(const GroupForecast& group) { qp_ -= kRetreat * static_cast<double>(group.frames.size()); }

  [[nodiscard]] double lowest_qp(const GroupForecast& group) const { return group.is_noisy() ? qp_ : 0; }

 private:
  static constexpr double kFall = 1.5;     // Times the forecast.
  static constexpr double kMargin = 1;     // QPs.
  static constexpr double kRetreat = 0.1;  // QPs for each frame, since the noise may have changed.

  double qp_ = 0;
};

}  // namespace warpenc::rate
