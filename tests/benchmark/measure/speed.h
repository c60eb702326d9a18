// Timed runs of one encoder on one stream.
#pragma once

#include "tests/benchmark/measure/contender.h"

namespace warpenc::bench {

struct TimedRun {
  double seconds = 0;        // From the first frame sent to the last packet received.
  double total_seconds = 0;  // From open to close.
  double open_seconds = 0;
  double close_seconds = 0;
  double cpu_seconds = 0;  // Of all threads, during `seconds`.
  uint64_t bytes = 0;
  uint64_t host_bytes = 0;  // Resident in the whole process after the last packet, less the clip.
  Facts facts;
};

uint64_t resident_bytes_beside(const Clip& clip);

TimedRun time_run(OpenContender open, const Clip& clip, const Options& options, int frames);

// Sends `rate` frames a second, and gives each frame's seconds from send to packet.
std::vector<double> time_latency(OpenContender open, const Clip& clip, const Options& options, int frames, double rate);

}  // namespace warpenc::bench
