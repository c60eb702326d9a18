// warpenc under a server's load: one very long stream, and many threads that open and close encoders.
#pragma once

#include "tests/benchmark/measure/contender.h"

namespace warpenc::bench {

struct LoadWindow {
  double fps = 0;
  uint64_t host_bytes = 0;  // At its end, as is the next.
  uint64_t gpu_bytes = 0;   // In use on the whole card.
};

struct Load {
  std::vector<LoadWindow> windows;
  int64_t gops = 0;
  int64_t distinct_gops = 0;
};

// Both decode each distinct GOP at the end, and throw if one is damaged or lacks a frame. The stream has a keyframe
// wherever the clip starts over, so that few are distinct.
Load load_one_stream(const Clip& clip, Options options, int frames, int windows);
Load load_many_encoders(const Clip& clip, const Options& options, int threads, int clips_each, int windows);

}  // namespace warpenc::bench
