// The lookahead only estimates, so it works on 8 bits whatever the stream has.
#pragma once

#include "cuda/kernels/core/picture.h"

namespace warpenc {

// Rounds a deep picture to 8 bits, with its padding. A lane takes eight samples.
struct Preview {
  static constexpr const char* kName = "pyramid";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    const uint8_t* picture;
    uint8_t* preview;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.picture_samples() / 8, kLanes); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    struct alignas(16) Eight {
      uint16_t at[8];
    };
    const int extra = job.layout.depth - 8;
    team.each([&](int lane) {
      const int first = 8 * (index * kLanes + lane);
      if (first >= job.layout.picture_samples()) return;
      const ptrdiff_t offset = first - job.layout.origin();
      const auto deep = load<Eight>(job.picture + 2 * offset);
      const auto at = [&](int i) { return (deep.at[i] + (1 << extra) / 2) >> extra; };
      store(job.preview + offset, pack_clipped(at(0), at(1), at(2), at(3)));
      store(job.preview + offset + 4, pack_clipped(at(4), at(5), at(6), at(7)));
    });
  }
};

}  // namespace warpenc
