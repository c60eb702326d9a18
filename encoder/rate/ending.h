// Lands a stream on its bitrate.
//
// When the input ends, its last second or two are not yet coded, and of a short clip that is most or all. Forecasts can
// be off by half, and nothing comes after to make up for it. So those groups are coded at one QP and held back, and if
// the stream then misses its bitrate, they are coded again at another.
//
// In noise the size can leap across the target between two QPs that are all but equal. Then the first half of the
// groups keeps the QP that gave too few bits, and the search goes on for the others.
#pragma once

#include <optional>
#include <vector>

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

class Ending {
 public:
  // The outlook has the last groups, with none in flight. `steady_qp` is what they would get if the stream went on.
  Ending(const Outlook& outlook, double steady_qp);

  // For the group that this many are left with, itself among them.
  [[nodiscard]] double qp(size_t groups_left) const { return qps_[qps_.size() - groups_left]; }

  // Takes the bits that the groups came to. Returns whether to code them again, at a new qp().
  bool retry(double bits);

 private:
  struct Trial {
    double qp;
    double bits;
  };

  [[nodiscard]] double foreseen_bits(double qp) const;
  // `before` is the trial before it on the same side.
  [[nodiscard]] double next_qp(const Trial& last, const std::optional<Trial>& before) const;
  [[nodiscard]] double miss(const Trial& trial) const;
  void give_free_groups(double qp);
  // Returns whether there was a leap, and groups enough to get round it.
  bool fix_first_half();

  std::vector<Curve> forecasts_;  // By group, as is the next.
  std::vector<double> qps_;
  size_t first_free_ = 0;  // The groups before it keep their QPs.
  double wanted_;
  double tolerance_;
  int trials_ = 0;
  std::optional<Trial> too_large_;  // The nearest of each kind.
  std::optional<Trial> too_small_;
};

}  // namespace warpenc::rate
