// How much the pipeline keeps in flight. This sets speed and memory, never the output.
#pragma once

#include <algorithm>

#include "encoder/config/config.h"
#include "encoder/rate/lags.h"

namespace warpenc {

struct Capacity {
  int b_queues;                // Streams that each take a group's B-frames.
  int batch;                   // B-frames in one launch.
  int in_flight;               // Pictures between their first kernel and their packet.
  int checkpoint_anchors = 0;  // References that are kept in case rate control has groups coded again.

  static Capacity of(const Config& config, bool on_gpu) {
    Capacity capacity = for_kernels(config, on_gpu);
    if (config.watches_sizes()) capacity.checkpoint_anchors = rate::Lags::of(config).sizes + 1;
    // The ending goes back to where it began. A decoder holds up to four anchors more than one list has.
    if (config.rate.bitrate > 0) capacity.checkpoint_anchors += config.refs + 4;
    return capacity;
  }

 private:
  static Capacity for_kernels(const Config& config, bool on_gpu) {
    const int group = config.bframes + 1;
    const int batch = std::clamp(group / 2, 1, 4);
    if (config.device == DeviceKind::kCheck) return {config.bframes > 0 ? 2 : 0, batch, 2 * batch};
    if (!on_gpu || config.zero_latency) return {config.bframes > 0, 1, 2};
    // A large picture fills the GPU with fewer beside it. With the upload, the lookahead and the anchors, five queues
    // make eight busy streams, which is as many as the driver runs independently.
    const int queues = std::clamp(45000 / (config.mb_width() * config.mb_height()), 2, 5);
    // The quicker the kernels, the more of a picture's time is waiting.
    const int depth = config.efforts.anchor.thorough_passes > 0 ? 11 : 15;
    return {config.bframes == 0 ? 0 : config.overlap ? queues : 1, batch, depth * queues};
  }
};

}  // namespace warpenc
