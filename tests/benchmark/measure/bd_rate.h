// The Bjontegaard delta rate: how many more bits one encoder needs than another for the same quality.
#pragma once

#include <optional>
#include <vector>

namespace warpenc::bench {

struct RatePoint {
  double bytes = 0;
  double decibels = 0;
};

// In percent; negative means that `test` is smaller. Log rate is interpolated by monotone cubic pieces, which cannot
// overshoot as one fitted cubic does. Nothing if the curves share no range of quality.
std::optional<double> bd_rate(const std::vector<RatePoint>& anchor, const std::vector<RatePoint>& test);

}  // namespace warpenc::bench
