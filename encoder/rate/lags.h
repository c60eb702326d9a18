// How old a group is when rate control hears of it. The settings alone fix this, so that the output does not depend on
// what happens to be ready. The smaller the buffer, the less can be left unknown, and the less runs side by side.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "encoder/config/config.h"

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
  // When a group gets its QP, these many groups before it may be unknown in each way.
  int sizes = 0;
  int b_estimates = 0;
  int anchor_estimates = 0;

  int frames_ahead = 0;  // How many frames after it have forecasts.

  // Short groups, as around a cut, risk few bits. Where there is a step, more groups may be unknown, and frames limit
  // them: each level of B-frames is heard `patience` steps after the one above, and the top one as long after its QP.
  // The GPU waits least with two, but under a buffer too much would be unknown. Noise is heard a step apart, from the
  // anchor and the top B-frame at once.
  std::optional<int> step{};
  int patience = 0;

  // Whether a refused group is coded again with care, and others follow it at once. Otherwise they wait for its size.
  bool runs_ahead = false;

  static Lags of(const Config& config) {
    if (!config.watches_sizes() || config.zero_latency) return {};
    const int ahead = std::min(config.lookahead, std::max(config.bframes + 1, kLeastFramesAhead));
    if (config.rate.buffer > 0) return under_buffer(config, ahead);
    // A first pass foresees sizes better than the kernels estimate them, so only true sizes are heard.
    if (config.reads_pass) {
      return {.sizes = kSecondPassGroups, .b_estimates = kNever, .anchor_estimates = kNever, .frames_ahead = ahead};
    }
    // A first pass must keep its QP steady, or the second foresees less.
    if (has_deep_groups(config) && !config.writes_pass) return by_levels(config, ahead);
    // An anchor has most of its group's bits, so it is heard early.
    return {.sizes = kGroupsThatFillAGpu, .b_estimates = 3, .anchor_estimates = 1, .frames_ahead = ahead};
  }

  // The groups whose sizes are unknown have no more frames than these many of the longest.
  [[nodiscard]] int full_groups() const { return std::min(sizes, kGroupsThatFillAGpu); }

  [[nodiscard]] bool sizes_are_due(Age age) const {
    return age.groups >= sizes || (step && age.frames > (kGroupsThatFillAGpu - 1) * (*step + 1));
  }

  // `frame` counts in the order of the group's forecasts.
  [[nodiscard]] bool estimate_is_due(Age age, unsigned frame, bool is_noisy) const {
    if (frame == 0) return age.groups >= (step && is_noisy ? 0 : anchor_estimates);
    const auto level = static_cast<int>(std::bit_width(frame / 2));
    return age.groups >= b_estimates || (step && age.frames >= *step * (is_noisy ? level : patience * (level + 1)));
  }

 private:
  static constexpr int kGroupsThatFillAGpu = 6;
  static constexpr int kSecondPassGroups = 4;
  static constexpr int kNever = 1 << 20;
  static constexpr int kLeastFramesAhead = 8;
  static constexpr int kBufferFramesForAGroup = 4;  // A buffer may leave one group unknown for this many of its frames.
  static constexpr int kDeepBframes = 8;            // From here on, a group's B-frames differ enough to hear by level.

  static bool has_deep_groups(const Config& config) {
    return config.bframes >= kDeepBframes && !config.codec->flat_groups;
  }

  static Lags by_levels(const Config& config, int ahead) {
    return {.sizes = 2 * kGroupsThatFillAGpu,
            .b_estimates = kGroupsThatFillAGpu + 2,
            .anchor_estimates = config.rate.buffer > 0 ? 0 : 1,
            .frames_ahead = ahead,
            .step = config.bframes,
            .patience = config.rate.buffer > 0 ? 1 : 2,
            .runs_ahead = true};
  }

  // Each anchor is heard before the next is coded, since one alone can empty the buffer.
  static Lags under_buffer(const Config& config, int ahead) {
    const int sizes =
        static_cast<int>(std::min<double>(buffer_frames(config) / kBufferFramesForAGroup, kGroupsThatFillAGpu));
    if (sizes == kGroupsThatFillAGpu && has_deep_groups(config)) return by_levels(config, ahead);
    return {.sizes = sizes, .b_estimates = sizes / 3, .frames_ahead = ahead, .runs_ahead = sizes >= 3};
  }
};

}  // namespace warpenc::rate
