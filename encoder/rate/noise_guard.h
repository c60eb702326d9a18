// Noise costs nothing above some QP, where it is all quantised away, and very much a little below. No scaling of a
// forecast can follow such a cliff, so these two policies keep noisy groups away from it.
#pragma once

#include <algorithm>

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

// Remembers where a noisy group fell off.
class Cliff {
 public:
  // `foreseen` is the forecast of a group that was refused with these bits.
  void refuse(const Attempt& attempt, double bits, double foreseen) {
    if (attempt.forecast.is_noisy() && bits > kFall * foreseen) qp_ = attempt.qp + kMargin;
  }

  void accept(const Attempt& attempt) { qp_ -= kRetreat * static_cast<double>(attempt.forecast.frames.size()); }

  [[nodiscard]] double lowest_qp(const GroupForecast& group) const { return group.is_noisy() ? qp_ : 0; }

 private:
  static constexpr double kFall = 1.5;     // Times the forecast.
  static constexpr double kMargin = 1;     // QPs.
  static constexpr double kRetreat = 0.1;  // QPs for each frame, since the noise may have changed.

  double qp_ = 0;
};

// Feels for the cliff in small steps. The longer the noise lasts, the more a try is worth.
inline double cautious_noise_qp(const Outlook& outlook) {
  constexpr double kStep = 1.5;
  const Account& account = outlook.account;
  if (!outlook.group().is_noisy() || account.noisy_groups == 0) return 0;
  return account.lowest_noisy_qp - kStep * std::max(static_cast<double>(account.noisy_groups - 1), 1.0);
}

}  // namespace warpenc::rate
