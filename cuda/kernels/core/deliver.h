// Writes results into pinned host memory. Copies of different streams share a queue in the driver, where one that is
// ready would wait behind those of pictures that are still being coded. A kernel has no such queue, and it can know how
// much there is to copy.
#pragma once

#include <cstddef>

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct Deliver {
  static constexpr const char* kName = "download";
  static constexpr int kWordsPerLane = 4;
  static constexpr size_t kRun = kLanes * kWordsPerLane;
  static constexpr size_t kMostTeams = 64;
  using Scratch = NoScratch;
  // Sizes are in bytes, and multiples of 4.
  struct Job {
    void* to;
    const void* from;
    size_t room;
    size_t fixed_size = room;
    const uint32_t* further_size = nullptr;  // On the device.
  };

  static constexpr int teams(const Job& job) {
    return static_cast<int>(job.room / (4 * kRun) < kMostTeams ? job.room / (4 * kRun) + 1 : kMostTeams);
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const size_t size = job.fixed_size + (job.further_size != nullptr ? *job.further_size : 0);
    const size_t count = (size < job.room ? size : job.room) / 4;
    for (size_t first = index * kRun; first < count; first += teams(job) * kRun) {
      team.each([&](int lane) {
        uint32_t words[kWordsPerLane] = {};
        const auto for_words = [&](const auto& visit) {
          WARPENC_UNROLL
          for (int i = 0; i < kWordsPerLane; ++i) {
            if (const size_t at = first + (i * kLanes + lane); at < count) visit(words[i], 4 * at);
          }
        };
        for_words(
            [&](uint32_t& word, size_t at) { word = load<uint32_t>(static_cast<const uint8_t*>(job.from) + at); });
        for_words([&](uint32_t word, size_t at) { store(static_cast<uint8_t*>(job.to) + at, word); });
      });
    }
  }
};

}  // namespace warpenc
