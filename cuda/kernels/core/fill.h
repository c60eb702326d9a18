// Sets words of device memory. Unlike the driver's memset, it shares a launch with those of other pictures.
#pragma once

#include <cstddef>

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct Fill {
  static constexpr const char* kName = "fill";
  static constexpr size_t kRun = size_t{32} * kLanes;
  using Scratch = NoScratch;
  struct Job {
    void* to;
    size_t bytes;  // A multiple of 4.
    uint32_t word = 0;
  };

  static constexpr int teams(const Job& job) { return static_cast<int>(job.bytes / (4 * kRun) + 1); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const size_t left = job.bytes / 4 - index * kRun;
    uint8_t* start = static_cast<uint8_t*>(job.to) + 4 * kRun * index;
    const uint32_t word = job.word;
    team.each(static_cast<int>(left < kRun ? left : kRun), [&](int i) { store(start + 4 * i, word); });
  }
};

}  // namespace warpenc
