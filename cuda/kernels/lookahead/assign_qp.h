// Each macroblock's QP: first its offset from the frame's, which rate control can price, and then the QP itself.
#pragma once

#include "cuda/kernels/core/qp.h"
#include "cuda/kernels/lookahead/propagate.h"

namespace warpenc {

inline constexpr int kMaxMbWidth = 512;

// How many macroblocks are how hard to code. A bin stands for a cost of 2^(kBinQps bin / 6) at an offset of 0, and a
// macroblock's weight of kWeight is shared between the two nearest.
struct Census {
  static constexpr int kBinQps = 4;
  static constexpr int kWeight = 64;

  uint32_t predicted[kLanes];  // With the frame's references.
  uint32_t intra[kLanes];
  uint32_t offset_sum;  // In sixteenths of a QP, and signed.
  uint32_t fine_sum;
  uint32_t predicted_sum;
  uint32_t quarters[4];  // Of the picture: their intra costs, which depend on no setting.
};

// A team takes a row.
struct ShapeQp {
  static constexpr const char* kName = "assign QP";
  struct Scratch {
    int16_t places[2][kMaxMbWidth];  // In the census, in shares of a bin.
  };
  struct Job {
    Layout layout;
    int offset_q8;
    int aq_strength_q8;  // QP for each doubling of energy.
    int typical_energy;
    int energy_floor;           // Added to every energy, so that the flattest blocks do not run away.
    int propagate_strength_q8;  // QP for each doubling of importance.
    const uint32_t* energies;
    Importance importance;
    int16_t* offsets_q8;

    Census* census;  // May be null, and then the rest is unused.
    const uint16_t* intra_costs;
    const uint16_t* fine_costs;
    const uint16_t* inter_costs[3];  // Any may be null, as may the next.
    const int8_t* callers_offsets;
    Columns refreshed;
  };

  static constexpr int teams(const Job& job) { return job.layout.mb_height; }

  static WARPENC_FN void count(auto& team, Scratch& scratch, const Job& job, int row) {
    const int width = job.layout.mb_width;
    Lanes<int> offsets{};
    Lanes<int> left{};
    Lanes<int> right{};
    Lanes<int> fine{};
    Lanes<int> predicted{};
    team.each([&](int lane) {
      for (int x = lane; x < width; x += kLanes) {
        const int mb = row * width + x;
        const int offset = job.offsets_q8[mb] + (job.callers_offsets != nullptr ? 256 * job.callers_offsets[mb] : 0);
        const auto place = [&](int cost) {
          const int share = (6 * log2_q8(cost + 1) - offset) * Census::kWeight / (256 * Census::kBinQps);
          return static_cast<int16_t>(clamp(share, 0, (kLanes - 1) * Census::kWeight));
        };
        int cost = job.intra_costs[mb];
        (2 * x < width ? left : right)[lane] += cost;
        offsets[lane] += offset >> 4;
        scratch.places[1][x] = place(cost);
        for (const uint16_t* costs : job.inter_costs) {
          if (costs != nullptr && !job.refreshed.has(x)) cost = lesser(cost, costs[mb]);
        }
        scratch.places[0][x] = place(cost);
        fine[lane] += job.fine_costs[mb];
        predicted[lane] += cost;
      }
    });
    const int offset_sum = team.sum([&](int lane) { return offsets[lane]; });
    const int left_sum = team.sum([&](int lane) { return left[lane]; });
    const int right_sum = team.sum([&](int lane) { return right[lane]; });
    const int fine_sum = team.sum([&](int lane) { return fine[lane]; });
    const int predicted_sum = team.sum([&](int lane) { return predicted[lane]; });
    team.each([&](int bin) {
      for (int kind = 0; kind < 2; ++kind) {
        uint32_t weight = 0;
        for (int x = 0; x < width; ++x) {
          weight += greater(Census::kWeight - magnitude(scratch.places[kind][x] - bin * Census::kWeight), 0);
        }
        if (weight > 0) atomic_add(kind == 0 ? &job.census->predicted[bin] : &job.census->intra[bin], weight);
      }
      if (bin == 2) atomic_add(&job.census->offset_sum, static_cast<uint32_t>(offset_sum));
      if (bin == 3) atomic_add(&job.census->fine_sum, static_cast<uint32_t>(fine_sum));
      if (bin == 4) atomic_add(&job.census->predicted_sum, static_cast<uint32_t>(predicted_sum));
      if (bin >= 2) return;
      atomic_add(&job.census->quarters[2 * (2 * row / job.layout.mb_height) + bin],
                 static_cast<uint32_t>(bin == 0 ? left_sum : right_sum));
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int row) {
    team.each(job.layout.mb_width, [&](int x) {
      const int mb = row * job.layout.mb_width + x;
      const int texture = job.aq_strength_q8 * (log2_q8(job.energies[mb] + job.energy_floor) -
                                                log2_q8(job.typical_energy + job.energy_floor));
      const int leaned_on = job.propagate_strength_q8 * (log2_q8(job.importance.with_own(mb)) - 8 * 256);
      job.offsets_q8[mb] = static_cast<int16_t>(job.offset_q8 + ((texture - leaned_on) >> 8));
    });
    if (job.census != nullptr) count(team, scratch, job, row);
  }
};

// A team takes a row.
struct AssignQp {
  static constexpr const char* kName = "assign QP";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    int qp_q8;
    int min_qp_q8;
    int max_qp_q8;
    bool dither;  // Rounds each row another way, so that the size follows a fraction of a QP.
    const int16_t* offsets_q8;
    const int8_t* callers_offsets;  // May be null.
    uint8_t* qps;
    int16_t* exact_qps_q8;  // May be null. Else the sums are of these.
    uint32_t* row_sums;
  };

  static constexpr int teams(const Job& job) { return job.layout.mb_height; }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int row) {
    constexpr int kGoldenStep = 157;
    const int width = job.layout.mb_width;
    const int dither = job.dither ? ((row * kGoldenStep + 128) & 255) - 128 : 0;
    Lanes<int> sums{};
    team.each([&](int lane) {
      for (int mb = row * width + lane; mb < (row + 1) * width; mb += kLanes) {
        const int callers = job.callers_offsets != nullptr ? 256 * job.callers_offsets[mb] : 0;
        const int wanted = clamp(job.qp_q8 + dither + job.offsets_q8[mb] + callers, job.min_qp_q8, job.max_qp_q8);
        const int qp = (wanted + 128) >> 8;
        job.qps[mb] = static_cast<uint8_t>(qp);
        if (job.exact_qps_q8 != nullptr) job.exact_qps_q8[mb] = static_cast<int16_t>(wanted);
        sums[lane] += job.exact_qps_q8 != nullptr ? wanted : qp;
      }
    });
    const int sum = team.sum([&](int lane) { return sums[lane]; });
    team.once([&] { job.row_sums[row] = static_cast<uint32_t>(sum); });
  }
};

}  // namespace warpenc
