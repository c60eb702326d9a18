// How much later frames lean on each macroblock, and the QP that follows from it.
//
// A macroblock's importance counts the macroblocks that inherit its error, in 256ths. Its own error counts as one more.
#pragma once

#include "cuda/kernels/coarse_search.h"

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
      int future_share = 0;  // In 64ths.
      int scale = job.gain * job.gain >> 6;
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

inline constexpr int kMaxMbWidth = 512;
inline constexpr int kMinQp = 1;
inline constexpr int kMaxQp = 51;

// Each macroblock's QP. A team takes a row.
struct AssignQp {
  static constexpr const char* kName = "assign QP";
  struct Scratch {
    int16_t wanted_q8[kMaxMbWidth];
  };
  struct Job {
    Layout layout;
    int qp_q8;
    int aq_strength_q8;         // QP for each doubling of energy.
    int energy_floor;           // Added to every energy, so that the flattest blocks do not run away.
    int propagate_strength_q8;  // QP for each doubling of importance.
    int hysteresis_q8;          // A change of QP costs bits, so smaller ones are not made.
    const uint32_t* energies;
    Importance importance;
    uint8_t* qps;
    uint32_t* qp_sum;
  };

  static constexpr int teams(const Job& job) { return job.layout.mb_height; }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int row) {
    constexpr int kTypicalEnergy = 22000;
    const int width = job.layout.mb_width;
    team.each(width, [&](int x) {
      const int mb = row * width + x;
      const int texture = job.aq_strength_q8 *
                          (log2_q8(job.energies[mb] + job.energy_floor) - log2_q8(kTypicalEnergy + job.energy_floor));
      const int leaned_on = job.propagate_strength_q8 * (log2_q8(job.importance.with_own(mb)) - 8 * 256);
      scratch.wanted_q8[x] =
          static_cast<int16_t>(clamp(job.qp_q8 + ((texture - leaned_on) >> 8), 256 * kMinQp, 256 * kMaxQp));
    });
    team.once([&] {
      int qp = -kMaxQp;
      uint32_t sum = 0;
      for (int x = 0; x < width; ++x) {
        if (magnitude(scratch.wanted_q8[x] - 256 * qp) > job.hysteresis_q8) qp = (scratch.wanted_q8[x] + 128) >> 8;
        job.qps[row * width + x] = static_cast<uint8_t>(qp);
        sum += qp;
      }
      atomic_add(job.qp_sum, sum);
    });
  }
};

}  // namespace warpenc
