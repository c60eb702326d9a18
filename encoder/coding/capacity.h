// How much the pipeline keeps in flight. This sets speed and memory, never the output.
#pragma once

#include <algorithm>

#include "encoder/config/config.h"
#include "encoder/rate/lags.h"

namespace warpenc {

struct Capacity {
  int side_queues;     // Streams that each take an I-frame, or a group's B-frames.
  int batch;           // B-frames in one launch.
  int in_flight;       // Pictures between their first kernel and their download.
  int anchors;         // References, beyond those that the decoder holds.
  int anchor_records;  // Pictures between their first kernel and their packet.
  int b_records;
  // Whether groups wait for the next span of frames, so that the scheduler queues them while that is analysed.
  bool defers_groups = false;

  static bool has_short_chains(const Config& config) { return config.keyint <= 4; }

  static Capacity of(const Config& config, bool on_gpu) {
    Capacity capacity = for_kernels(config, on_gpu);
    // Rate control hears of groups in an order that must be the same on every device.
    if (config.watches_sizes()) capacity.defers_groups = !config.zero_latency;
    // It may have groups coded again.
    if (config.watches_sizes()) capacity.anchors += rate::Lags::of(config).sizes + 1;
    // The ending goes back to where it began. A decoder holds up to four anchors more than one list has.
    if (config.rate.bitrate > 0) capacity.anchors += config.refs + 4;
    return capacity;
  }

 private:
  static constexpr int kUsualGroup = 15;

  static Capacity for_kernels(const Config& config, bool on_gpu) {
    const int group = config.bframes + 1;
    const int batch = std::clamp(group / 2, 1, 8);
    if (config.device == DeviceKind::kCheck) return {2, batch, batch + 1, 1, 2, batch + 1};
    if (config.zero_latency) return {0, 1, 2, 1, 2, 2};
    // Threads wait less for each other on several pictures.
    if (!on_gpu) return {0, batch, batch + 1, 1, 2, 2 * batch};
    // The driver runs eight streams independently. The upload and the lookahead take two, and the anchors another,
    // unless they are short chains.
    if (has_short_chains(config) && config.overlap) return {6, batch, 12 * config.keyint, 12, 32, 32};
    if (config.bframes == 0) return {1, 1, 8, 6, 24, 0};
    // A large picture fills the GPU with fewer beside it. The quicker the kernels, the more of its time is waiting.
    const bool is_quick = config.efforts.anchor.thorough_passes == 0 || config.codec->flat_groups;
    const int queues =
        config.overlap ? std::clamp((is_quick ? 41000 : 33000) / (config.mb_width() * config.mb_height()), 2, 5) : 1;
    const int in_flight = kUsualGroup * std::max(queues, 2) + 2;
    const int anchors = in_flight / std::max(group - 1, 3);
    return {queues, batch, in_flight, anchors, anchors + 10, in_flight + 24, is_quick};
  }
};

}  // namespace warpenc
