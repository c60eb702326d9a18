// Lands a stream on its bitrate.
//
// When the input ends, its last second or two are not yet coded, and of a short clip that is most or all. Forecasts can
// be off by half, and nothing comes after to make up for it. So those groups are coded at one QP and held back, and if
// the stream then misses its bitrate, they are coded again at another.
#pragma once

#include <optional>

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

class Ending {
 public:
  // The outlook has the last groups, with none in flight. `steady_qp` is what they would get if the stream went on.
  Ending(const Outlook& outlook, double steady_qp);

  [[nodiscard]] double qp() const { return qp_; }

  // Takes the bits that the groups came to. Returns whether to code them again, at a new qp().
  bool retry(double bits);

 private:
  struct Trial {
    double qp;
    double bits;
  };

  [[nodiscard]] double next_qp(const Trial& last) const;
  [[nodiscard]] double miss(const Trial& trial) const;

  Curve forecast_;
  double wanted_;
  double tolerance_;
  double qp_;
  int trials_ = 0;
  std::optional<Trial> too_large_;  // The nearest of each kind.
  std::optional<Trial> too_small_;
};

}  // namespace warpenc::rate
