// Many live streams at once, each in a thread of its own.
#pragma once

#include "tests/benchmark/measure/contender.h"

namespace warpenc::bench {

struct LiveRun {
  std::vector<double> delays;  // Of every packet, in seconds from when its frame was due.
  double cpu_seconds = 0;
  uint64_t gpu_bytes = 0;  // That the streams took together.
};

// The streams' phases are spread evenly over a frame's time.
LiveRun run_live(const Clip& clip, const Options& options, int streams, int frames, double rate);

}  // namespace warpenc::bench
