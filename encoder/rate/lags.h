// How old a group is when rate control hears of it. The settings alone fix this, so that the output does not depend on
// what happens to be ready. The smaller the buffer, the less can be left unknown, and the less runs side by side.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "encoder/config.h"

namespace warpenc::rate {

inline double buffer_frames(const Config& config) {
  return static_cast<double>(config.rate.buffer) /
         (static_cast<double>(config.rate.max_bitrate) * config.frame_seconds());
}

// What has been queued after a group.
struct Age {
  int groups = 0;
  int frames = 0;
};

struct Lags {
  // When a group gets its QP, these many before it may be unknown in each way.
  int sizes = 0;
  int b_estimates = 0;
  int anchor_estimates = 0;
  int frames_ahead = 0;  // How many frames after it have forecasts.

  // Short groups, as around a cut, risk few bits. Where there is a step, more groups may be unknown, and frames limit
  // them: the top B-frame is heard at once, and each level of the hierarchy this many frames after the one above.
  std::optional<int> step;

  // Whether a refused group is coded again with care, and others follow it at once. Otherwise they wait for its size.
  bool runs_ahead = false;

  static Lags of(const Config& config) {
    if (!config.watches_sizes() || config.zero_latency) return {};
    const int ahead = std::min(config.lookahead, std::max(config.bframes + 1, 8));
    // A first pass foresees sizes better than the kernels estimate them.
    if (config.rate.buffer == 0 && config.reads_pass) return {kLongest - 2, kLongest, kLongest, ahead, {}};
    if (config.rate.buffer == 0) return {kLongest, kLongest / 2, 1, ahead, {}};
    const int sizes = static_cast<int>(std::min<double>(buffer_frames(config) / 4, kLongest));
    const bool deep = config.bframes >= 8 && !config.flat_groups();
    if (sizes == kLongest && deep) return {2 * kLongest, kLongest + 2, 0, ahead, config.bframes, true};
    return {sizes, sizes / 3, 0, ahead, {}, sizes >= 3};
  }

  // The groups whose sizes are unknown have no more frames than these many of the longest.
  [[nodiscard]] int full_groups() const { return std::min(sizes, kLongest); }

  [[nodiscard]] bool sizes_are_due(Age age) const {
    return age.groups >= sizes || (step && age.frames > (kLongest - 1) * (*step + 1));
  }

  // `frame` counts in the order of the group's forecasts.
  [[nodiscard]] bool estimate_is_due(Age age, unsigned frame) const {
    if (frame == 0) return age.groups >= anchor_estimates;
    return age.groups >= b_estimates || (step && age.frames >= *step * static_cast<int>(std::bit_width(frame / 2)));
  }

 private:
  static constexpr int kLongest = 6;
};

}  // namespace warpenc::rate
