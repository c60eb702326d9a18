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

  static bool has_short_chains(const Config& config) { return config.keyint <= 4; }

  static Capacity of(const Config& config, bool on_gpu) {
    Capacity capacity = for_kernels(config, on_gpu);
    // Rate control may have groups coded again.
    if (config.watches_sizes()) capacity.anchors += rate::Lags::of(config).sizes + 1;
    // The ending goes back to where it began. A decoder holds up to four anchors more than one list has.
    if (config.rate.bitrate > 0) capacity.anchors += config.refs + 4;
    return capacity;
  }

 private:
  static Capacity for_kernels(const Config& config, bool on_gpu) {
    const int group = config.bframes + 1;
    const int batch = std::clamp(group / 2, 1, 8);
    if (config.device == DeviceKind::kCheck) return {2, batch, batch + 1, 1, 2, batch + 1};
    if (config.zero_latency) return {0, 1, 2, 1, 2, 2};
    // Threads wait less for each other on several pictures.
    if (!on_gpu) return {0, batch, batch + 1, 1, 2, 2 * batch};
    // With the upload, the lookahead and the anchors, five queues make eight busy streams, which is as many as the
    // driver runs independently.
    if (has_short_chains(config)) return {6, batch, 12 * config.keyint, 12, 32, 32};
    // A large picture fills the GPU with fewer beside it.
    const int queues = std::clamp(33000 / (config.mb_width() * config.mb_height()), 2, 5);
    const int in_flight = 15 * queues + 2;
    return {queues,
            batch,
            in_flight,
            in_flight / std::max(group - 1, 3),
            config.codec->flat_groups ? in_flight / 2 : 12,
            in_flight + 24};
  }
};

}  // namespace warpenc
