// How much later frames lean on each macroblock.
//
// A macroblock's importance counts the macroblocks that inherit its error, in 256ths. Its own error counts as one more.
#pragma once

#include "cuda/kernels/lookahead/coarse_search.h"

namespace warpenc {

// Importance is summed in two places: what B-frames pass on is final, while what the next anchor passes on is redone
// as the lookahead's window moves.
struct Importance {
  const uint32_t* from_b_frames;
  const uint32_t* from_anchors;  // May be null.

  [[nodiscard]] WARPENC_FN int with_own(int mb) const {
    constexpr uint32_t kCap = 1 << 16;
    const uint32_t sum = from_b_frames[mb] + (from_anchors != nullptr ? from_anchors[mb] : 0);
    return 256 + static_cast<int>(sum < kCap ? sum : kCap);
  }
};

// Passes a frame's importance on to its references. A lane takes a macroblock.
struct Propagate {
  static constexpr const char* kName = "propagate";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    int lists;
    int bi_weight;
    int noise;        // The cost of a residual that quantisation removes anyway.
    int noise_share;  // In 64ths: how far that, and not the intra cost, is what a residual is judged against.
    int gain;         // In 64ths. A fade scales the reference, and its error with it.
    int bi_share;     // In 64ths. The mean of two references inherits less than the whole of their errors.
    CoarseField fields[2];
    const uint16_t* intra_costs;
    const uint16_t* bi_costs;
    Importance importance;
    uint32_t* targets[2];
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kLanes); }

  // A displaced macroblock overlaps four. At half size, its side is 32 quarter samples.
  static WARPENC_FN void spread(const Layout& layout, uint32_t* target, const MbPlace& mb, Mv vector, int amount) {
    const int dx = vector.x() & 31;
    const int dy = vector.y() & 31;
    WARPENC_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int to = mb_at(layout, mb.x + (vector.x() >> 5) + (i & 1), mb.y + (vector.y() >> 5) + (i >> 1));
      const int share = (amount * (i & 1 ? dx : 32 - dx) * (i & 2 ? dy : 32 - dy) + 512) >> 10;
      if (to >= 0 && share > 0) atomic_add(&target[to], static_cast<uint32_t>(share));
    }
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.each([&](int lane) {
      const int mb = index * kLanes + lane;
      if (mb >= job.layout.mb_count()) return;
      int cost = job.fields[0].costs[mb];
      int future_share = 0;                              // In 64ths.
      int scale = job.gain * lesser(job.gain, 64) >> 6;  // A fade-in also brings new detail.
      if (job.lists == 2) {
        const int future = job.fields[1].costs[mb];
        if (future < cost) future_share = 64;
        cost = lesser(cost, future);
        if (job.bi_costs[mb] <= cost + cost / 8) {
          future_share = job.bi_weight;
          scale = job.bi_share;
        }
        cost = lesser(cost, job.bi_costs[mb]);
      }
      const int intra = job.intra_costs[mb];
      // The share of the block that comes from its references, in 256ths.
      const int by_ratio = 256 * greater(intra + job.noise / 4 - cost, 0) / (intra + job.noise / 4);
      const int relative = lesser(16 * cost / job.noise, 4096);
      const int by_noise = cost < intra + job.noise / 4 ? 65536 / (256 + relative * relative) : 0;
      const int inherited = (by_ratio * (64 - job.noise_share) + by_noise * job.noise_share) * scale >> 12;
      const int amount = job.importance.with_own(mb) * inherited >> 8;
      for (int list = 0; list < job.lists; ++list) {
        spread(job.layout, job.targets[list], place_of(job.layout, mb), job.fields[list].vectors[mb],
               amount * (list == 0 ? 64 - future_share : future_share) >> 6);
      }
    });
  }
};

}  // namespace warpenc
