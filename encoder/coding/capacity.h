// How much of a stream is in flight. This sets speed and memory, never the output.
#pragma once

#include <algorithm>

#include "encoder/config/config.h"

namespace warpenc {

struct Capacity {
  int frames;     // Source frames, beyond those that the lookahead and rate control keep.
  int groups;     // Between the lookahead and the end of their kernels.
  int in_work;    // B-frames whose kernels have begun. Each has a workspace, which is larger than its source.
  int unwritten;  // Pictures between the lookahead and their packet. Each has pinned memory for its records.
  // With the planes of the temporal filter, which are as large. It cuts only the rare peaks, and anchors may pass it.
  int references = INT32_MAX;

  // For a stream that would not fit its memory budget. Returns false if there is nothing left to give up.
  bool narrow() {
    const Capacity before = *this;
    for (int* count : {&frames, &groups, &in_work}) *count -= *count > 1 ? (*count + 7) / 8 : 0;
    return *this != before;
  }
  bool operator==(const Capacity&) const = default;

  static Capacity of(const Config& config, bool on_gpu) {
    const int group = config.bframes + 1;
    if (config.zero_latency) return {2, 2, 0, 2};
    if (config.device == DeviceKind::kCheck) return {2 * group, 3, group / 2 + 1, 2 * group + 2};
    // Threads wait less for each other on several pictures.
    if (!on_gpu) return {group + 1, 2, std::clamp(group / 2, 1, 8), 2 * group + 2};
    // I-frames are slow and lean on nothing, so many run side by side.
    if (config.keyint <= 4) return {12 * config.keyint + 8, 24, 8, 64};
    if (config.bframes == 0) return {8, 8, 0, 24};
    // A large picture fills the GPU with fewer beside it. The quicker the kernels, the more of its time is waiting.
    const bool is_quick = config.efforts.anchor.thorough_passes == 0 || config.codec->flat_groups;
    const int groups =
        std::clamp((is_quick ? 41000 : 33000) / (config.mb_width() * config.mb_height()), 2, kMostGroups);
    const int unwritten = kUsualGroup * groups + 26;
    // Small pictures and the quick presets need less memory anyway, and the slow ones have many wavefronts to hide.
    if (groups == kMostGroups || is_quick || config.efforts.anchor.quick_passes > 0)
      return {kUsualGroup * (groups - 1), 2 * groups, 4 * groups, unwritten};
    // These keep `medium` under 900 MB at 1080p, for about 4% of its speed.
    return {10 * groups - 5, 2 * groups, 3 * groups + 2, unwritten,
            config.watches_sizes() ? INT32_MAX : 5 * std::max(groups, 4) + 8 + config.refs};
  }

 private:
  static constexpr int kUsualGroup = 15;
  static constexpr int kMostGroups = 5;
};

}  // namespace warpenc
