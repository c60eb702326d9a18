// How old a group is when rate control hears of it. The settings alone fix this, so that the output does not depend on
// what happens to be ready. The smaller the buffer, the less can be left unknown, and the less runs side by side.
#pragma once

#include <algorithm>

#include "encoder/config.h"

namespace warpenc::rate {

inline double buffer_frames(const Config& config) {
  return static_cast<double>(config.rate.buffer) /
         (static_cast<double>(config.rate.max_bitrate) * config.frame_seconds());
}

struct Lags {
  static constexpr int kLongest = 6;

  // When a group gets its QP, these many before it may be unknown in each way.
  int sizes = 0;
  int b_estimates = 0;
  int anchor_estimates = 0;
  int frames_ahead = 0;  // How many frames after it have forecasts.

  static Lags of(const Config& config) {
    if (!config.watches_sizes() || config.zero_latency) return {};
    const int ahead = std::min(config.lookahead, std::max(config.bframes + 1, 8));
    // A first pass foresees sizes better than the kernels estimate them.
    if (config.rate.buffer == 0 && config.reads_pass) return {kLongest - 2, kLongest, kLongest, ahead};
    if (config.rate.buffer == 0) return {kLongest, kLongest / 2, 1, ahead};
    const int sizes = static_cast<int>(std::min<double>(buffer_frames(config) / 4, kLongest));
    return {sizes, sizes / 3, 0, ahead};
  }
};

}  // namespace warpenc::rate
