// Blends a source frame with its motion-compensated neighbours in time.
//
// The frames that lean on a reference mostly copy it, so the reference serves them best if it shows what they have in
// common, and its own noise is not worth coding. A neighbour's weight falls as it differs by more than quantisation
// would hide.
#pragma once

#include "cuda/kernels/core/effort.h"
#include "cuda/kernels/core/qp.h"
#include "cuda/kernels/motion/block_matching.h"
#include "cuda/kernels/motion/compensation.h"

namespace warpenc {

struct FilterStrength {
  int weight;       // Of a neighbour that matches exactly, in 64ths of the frame's own.
  int falloff;      // What remains of that for each further frame, in 64ths.
  int block_scale;  // Turn the squared error of an 8x8 block, and of a sample, into 2^-16 of what takes a weight to 0.
  int sample_scale;
  int mean_share;  // How many times more a change of a block's mean counts. Noise has none, and a faint blink does.
};

struct FilterJob {
  Layout layout;
  const Sample* source;
  const uint8_t* qps;
  // The neighbours before and after, nearest first: their count, their planes, and the lookahead's vectors into them.
  int ref_count[2];
  const Sample* refs[2][kMaxRefs];
  const Mv* neighbour_seeds[2][kMaxRefs];
  Sample* picture;  // The result.
  int lambda_share_q8;
  FilterStrength strength;
  Effort effort;
};

// What block_matching.h asks of a job.
WARPENC_FN Block4 luma_block(const FilterJob& job, int list, Mv vector, LumaTaps taps) {
  return block_at_taps(job.refs[list][vector.ref()], taps);
}
WARPENC_FN Mv legal_vector(const FilterJob& /*job*/, int x, int y, int ref) {
  return Mv::of(clamp(x, -Mv::kLimit, Mv::kLimit), clamp(y, -Mv::kLimit, Mv::kLimit), ref);
}
constexpr int finest_step(const FilterJob& /*job*/) { return 1; }
WARPENC_FN int search_lambda(const FilterJob& job, int mb) { return satd_lambda_at(job.qps[mb], job.lambda_share_q8); }
WARPENC_FN int sent_bits(const FilterJob& /*job*/, Mv vector, Mv predictor) { return vector_bits(vector, predictor); }
// Each neighbour is searched alone, so a cost for naming it would change no choice.
constexpr int ref_bits(const FilterJob& /*job*/, int /*list*/, int /*ref*/) { return 0; }

struct TemporalFilter : ForEachDepth {
  static constexpr int kOccupancy = 24;
  static constexpr const char* kName = "temporal filter";
  static constexpr int kMostError = 64 * 255 * 255;  // Of a block, in levels of 8 bits as a strength's scales are.
  using Job = FilterJob;
  using Matcher = BlockMatcher<Job>;
  struct Scratch {
    Trials trials;
    MbPixels pixels;
    Mv vectors[4];
  };

  static constexpr int teams(const Job& job) { return job.layout.mb_count(); }

  // A vector for each quadrant.
  static WARPENC_FN void match(auto& team, Scratch& scratch, const Job& job, const Matcher& matcher, int list,
                               int ref) {
    const MbPlace& mb = matcher.mb;
    const auto seed = [&](int i) {
      const int at = mb_at(job.layout, mb.x + (i == 2) - (i == 1), mb.y + (i == 4) - (i == 3));
      const Mv mv = job.neighbour_seeds[list][ref][at < 0 ? mb.index : at];
      return i == 5 ? Mv::of(0, 0, ref) : matcher.vector(2 * mv.x(), 2 * mv.y(), ref);
    };
    const Mv expected = seed(0);
    team.once([&] { scratch.trials.count = 0; });
    matcher.add_trials(team, list, 6, seed, scratch.trials);
    auto best = matcher.best_trial(team, list, kQuarters, ref, scratch.trials, [&](int, int) { return expected; });
    matcher.refine(team, list, kQuarters, 1, best);
    team.each(16, [&](int lane) {
      if (lane % 4 == 0) scratch.vectors[lane / 4] = best[lane].mv;
    });
  }

  // For each of a lane's twelve samples.
  struct Sums {
    int weights[12];
    int differences[12];
  };

  static WARPENC_FN Row4 word_of(const LaneSamples& samples, int i) { return i < 2 ? samples.luma[i] : samples.chroma; }

  static WARPENC_FN int luma_sum(const LaneSamples& samples) {
    return dot(samples.luma[0], kOnes, dot(samples.luma[1], kOnes, 0));
  }

  static WARPENC_FN void add(const FilterStrength& strength, int weight, int block_error, const LaneSamples& own,
                             const LaneSamples& other, Sums& sums) {
    const auto from_block = static_cast<int>(int64_t{block_error} * strength.block_scale >> 6);
    WARPENC_UNROLL
    for (int i = 0; i < 12; ++i) {
      const int difference = sample_of(word_of(other, i / 4), i % 4) - sample_of(word_of(own, i / 4), i % 4);
      // At most 1023^2 / 4 * 16384, which just fits without a sign.
      const uint32_t scaled = static_cast<uint32_t>(difference * difference >> kExtraBits) * strength.sample_scale;
      const int room = greater(65536 - from_block - static_cast<int>(scaled >> kExtraBits), 0) >> 8;
      const int share = room * room * weight >> 16;
      sums.weights[i] += share;
      sums.differences[i] += share * difference;
    }
  }

  static WARPENC_FN Row4 blended(Row4 own, const Sums& sums, int first) {
    const auto at = [&](int i) {
      const auto total = static_cast<uint32_t>(64 + sums.weights[first + i]);
      return static_cast<int>((sample_of(own, i) * total + sums.differences[first + i] + total / 2) / total);
    };
    return row_of(at(0), at(1), at(2), at(3));
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const Matcher matcher = Matcher::of(team, job, mb);
    load_mb(team, job.layout, job.source, mb, scratch.pixels);
    const auto own = lanes_of(team, scratch.pixels);
    auto sums = team.map([](int /*lane*/) { return Sums{}; });
    WARPENC_NO_UNROLL
    for (int list = 0; list < 2; ++list) {
      int weight = job.strength.weight;
      WARPENC_NO_UNROLL
      for (int ref = 0; ref < job.ref_count[list]; ++ref, weight = weight * job.strength.falloff >> 6) {
        match(team, scratch, job, matcher, list, ref);
        const auto other = compensate(
            team, job.layout, mb, [&](int /*lane*/) { return job.refs[list][ref]; },
            [&](int lane) { return scratch.vectors[lane >> 3]; });
        auto errors = team.map([&](int lane) {
          return sum_of_squares(own[lane].luma[0], other[lane].luma[0],
                                sum_of_squares(own[lane].luma[1], other[lane].luma[1], 0));
        });
        team.sum_across(errors, within(8));
        auto shifts = team.map([&](int lane) { return luma_sum(own[lane]) - luma_sum(other[lane]); });
        team.sum_across(shifts, within(8));
        team.each([&](int lane) {
          const int shift = shifts[lane] >> kExtraBits;
          errors[lane] =
              lesser((errors[lane] >> 2 * kExtraBits) + (shift * shift >> 6) * job.strength.mean_share, kMostError);
        });
        team.each([&](int lane) { add(job.strength, weight, errors[lane], own[lane], other[lane], sums[lane]); });
      }
    }
    team.each([&](int lane) {
      const LaneSamples& from = own[lane];
      LaneSamples{{blended(from.luma[0], sums[lane], 0), blended(from.luma[1], sums[lane], 4)},
                  blended(from.chroma, sums[lane], 8)}
          .write(lane, scratch.pixels);
    });
    store_mb(team, job.layout, job.picture, mb, scratch.pixels);
  }
};

}  // namespace warpenc
