// Luma SATD of candidate vectors. A lane takes a 4x4 block, and each half of the team a candidate. Every partition
// of a shape is searched at once, since each lane has a vector of its own.
//
// Each job has these functions. A codec's are in its matching.h:
//
//   luma_block(job, list, mv, taps)      the prediction of a 4x4 block
//   legal_vector(job, x, y, ref)         the nearest vector that the stream can hold
//   finest_step(job)                     in quarter samples
//   search_lambda(job, mb)               see kSatdShift
//   sent_bits(job, mv, predictor), ref_bits(job, list, ref)
//   is_searched(job, mb)                 false where the macroblock has no choice
#pragma once

#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/motion/half_planes.h"
#include "cuda/kernels/motion/motion.h"

namespace warpenc {

constexpr int quadrant_of(int lane) { return (lane >> 2) & 3; }
// The bits of a lane's number that vary within a partition.
constexpr int lanes_within(int shape) { return within(4) | (~shape & 3) << 2; }
// Those that vary from one partition to another.
constexpr int across_partitions(int shape) { return shape << 2; }

// The state of the search for the lane's partition.
struct Match {
  Mv mv;
  Mv predictor;
  int cost;
  int fixed_cost;  // The part of it that does not depend on the vector.
};

// The other list's prediction, while one vector of a pair is refined.
struct Partner {
  Block4 samples;
  int weight;  // Its share in 64ths, or -1 where there is none.
};

struct Alone {
  constexpr Partner operator()(int /*lane*/) const { return {{}, -1}; }
};

inline constexpr int kMaxTrials = 32;
using TrialKey = CostKey<5>;
using HalfKey = CostKey<1>;  // Where each half of the team has a candidate.

// Vectors that were tried on the whole macroblock. Every shape picks its starting points from these.
struct Trials {
  Mv mv[kMaxTrials];
  uint16_t satd[kMaxTrials][4];  // By quadrant.
  int count;
};

// How blocks are compared, and what a sixteenth of a bit is then worth. Another way may give at most 8160 too.
struct BySatd {
  static constexpr bool kStartsWhole = false;  // Whether a descent must begin with steps of whole samples.

  static WARPENC_FN int of(const auto& /*job*/, const Block4& source, const Block4& prediction) {
    return satd(source, prediction);
  }
  static WARPENC_FN int lambda(const auto& job, int mb) { return search_lambda(job, mb); }
};

template <class Job, class Measure = BySatd>
struct BlockMatcher {
  static constexpr bool kStartsWhole = Measure::kStartsWhole;

  const Job& job;
  MbPlace mb;
  int lambda;
  Lanes<Block4> source;

  static WARPENC_FN BlockMatcher of(auto& team, const Job& job, const MbPlace& mb) {
    return {job, mb, Measure::lambda(job, mb.index), team.map([&](int lane) {
              return load_aligned_block(job.source + block_offset(job.layout, mb, lane & 15), job.layout.pitch);
            })};
  }

  [[nodiscard]] WARPENC_FN Mv vector(int x, int y, int ref) const { return legal_vector(job, x, y, ref); }

  [[nodiscard]] WARPENC_FN int distance(int lane, const Block4& prediction) const {
    return Measure::of(job, source[lane], prediction);
  }

  [[nodiscard]] WARPENC_FN int rate_of(const Match& match) const {
    return match.fixed_cost + lambda * sent_bits(job, match.mv, match.predictor);
  }

  [[nodiscard]] WARPENC_FN LumaTaps taps_of(int lane, Mv mv) const {
    return luma_taps(job.layout, mv, 16 * mb.x + block_x(lane & 15), 16 * mb.y + block_y(lane & 15));
  }

  [[nodiscard]] WARPENC_FN Block4 predict(int lane, int list, Mv mv) const {
    return luma_block(job, list, mv, taps_of(lane, mv));
  }

  // The SATD of each lane's vector, for the first `count` lanes. partner(lane) gives a Partner. Finding the samples is
  // a phase of its own, which a CPU does for many lanes at once.
  WARPENC_FN Lanes<int> satds(auto& team, int list, const Lanes<Mv>& vectors, int count, const auto& partner) const {
    const auto taps = team.map([&](int lane) { return taps_of(lane, vectors[lane]); });
    return team.map([&](int lane) {
      if (lane >= count) return 0;
      const Block4 samples = luma_block(job, list, vectors[lane], taps[lane]);
      const Partner other = partner(lane);
      return distance(lane, other.weight < 0 ? samples : mix(samples, other.samples, other.weight));
    });
  }

  // Tries those of offered(0) to offered(count - 1) that are used and new. There must be room for them.
  WARPENC_FN void add_trials(auto& team, int list, int count, const auto& offered, Trials& trials) const {
    const int old_count = trials.count;
    const auto vectors = team.map([&](int lane) { return lane < count ? offered(lane) : Mv::unused(); });
    team.each(count, [&](int i) { trials.mv[old_count + i] = vectors[i]; });
    const uint32_t fresh = team.ballot([&](int lane) {
      if (!vectors[lane].used()) return false;
      bool seen = false;
      for (int i = 0; i < old_count + lane; ++i) seen |= trials.mv[i] == vectors[lane];
      return !seen;
    });
    const int new_count = old_count + count_bits(fresh);
    team.each([&](int lane) {
      if (has_bit(fresh, lane)) trials.mv[old_count + count_bits(fresh & bits_below(lane))] = vectors[lane];
      if (lane == 0) trials.count = new_count;
    });
    WARPENC_NO_UNROLL
    for (int pair = old_count; pair < new_count; pair += 2) {
      const auto trial = [&](int lane) { return pair + (lane >> 4); };
      auto sums = satds(team, list, team.map([&](int lane) { return trials.mv[lesser(trial(lane), new_count - 1)]; }),
                        16 * (new_count - pair), Alone{});
      team.sum_across(sums, within(4));
      team.each([&](int lane) {
        if (lane % 4 == 0 && trial(lane) < new_count) {
          trials.satd[trial(lane)][quadrant_of(lane)] = static_cast<uint16_t>(sums[lane]);
        }
      });
    }
  }

  // The best of offered(0) to offered(count - 1) for the whole macroblock, or the first that costs less than `enough`.
  WARPENC_FN Lanes<Match> best_of(auto& team, int list, int count, Mv predictor, int enough,
                                  const auto& offered) const {
    const auto vectors = team.map([&](int lane) { return offered(lesser(lane, count - 1)); });
    uint32_t untried = bits_below(count);
    const auto next = [&] {
      const Mv mv = team.get(vectors, lowest_bit(untried));
      untried &= team.ballot([&](int lane) { return vectors[lane] != mv; });
      return mv;
    };
    const int fixed_cost = lambda * ref_bits(job, list, 0);
    Match best{predictor, predictor, INT32_MAX, fixed_cost};
    WARPENC_NO_UNROLL
    while (untried != 0 && best.cost >= enough) {
      const Mv first = next();
      const bool two = untried != 0;
      const Mv second = two ? next() : first;
      auto sums =
          satds(team, list, team.map([&](int lane) { return lane < 16 ? first : second; }), two ? kLanes : 16, Alone{});
      team.sum_across(sums, within(16));
      const int key = team.min([&](int lane) {
        const int rate = fixed_cost + lambda * sent_bits(job, lane < 16 ? first : second, predictor);
        return lane < 16 || two ? HalfKey::of((sums[lane] << kSatdShift) + rate, lane >> 4) : INT32_MAX;
      });
      if (HalfKey::cost(key) < best.cost)
        best = {HalfKey::index(key) == 0 ? first : second, predictor, HalfKey::cost(key), fixed_cost};
    }
    return team.map([&](int /*lane*/) { return best; });
  }

  // Each partition's best trial, among those with reference `ref`, or among all if it is negative.
  // predictor(quadrant, ref) gives what a vector is sent against.
  WARPENC_FN Lanes<Match> best_trial(auto& team, int list, int shape, int ref, const Trials& trials,
                                     const auto& predictor) const {
    auto keys = team.map([&](int lane) {
      int best = INT32_MAX;
      WARPENC_NO_UNROLL
      for (int i = (lane & 3) | (lane >> 4) << 2; i < trials.count; i += 8) {
        const Mv mv = trials.mv[i];
        if (ref >= 0 && mv.ref() != ref) continue;
        int sum = 0;
        WARPENC_UNROLL
        for (int q = 0; q < 4; ++q) sum += ((q ^ quadrant_of(lane)) & shape) == 0 ? trials.satd[i][q] : 0;
        const int bits = sent_bits(job, mv, predictor(quadrant_of(lane), mv.ref())) + ref_bits(job, list, mv.ref());
        best = lesser(best, TrialKey::of((sum << kSatdShift) + lambda * bits, i));
      }
      return best;
    });
    team.min_across(keys, kOtherHalf | within(4));
    return team.map([&](int lane) {
      const Mv mv = trials.mv[TrialKey::index(keys[lane])];
      return Match{mv, predictor(quadrant_of(lane), mv.ref()), TrialKey::cost(keys[lane]),
                   lambda * ref_bits(job, list, mv.ref())};
    });
  }

  // Descends along x and y in turn, with steps that halve down to the finest. partner(lane) gives a Partner.
  WARPENC_FN void refine(auto& team, int list, int shape, int first_step, int rounds, const auto& partner,
                         Lanes<Match>& best) const {
    int step = first_step;
    int moves = 0;
    int idle = 0;
    WARPENC_NO_UNROLL
    while (step >= finest_step(job)) {
      const auto moved = [&](Mv from, int sign) {
        const int by = sign * step;
        return vector(from.x() + (moves % 2 == 0 ? by : 0), from.y() + (moves % 2 == 0 ? 0 : by), from.ref());
      };
      const auto candidate = team.map([&](int lane) { return moved(best[lane].mv, lane < 16 ? -1 : 1); });
      auto keys = satds(team, list, candidate, kLanes, partner);
      team.sum_across(keys, lanes_within(shape));
      keys = team.map([&](int lane) {
        const int rate = lambda * sent_bits(job, candidate[lane], best[lane].predictor) + best[lane].fixed_cost;
        return HalfKey::of((keys[lane] << kSatdShift) + rate, lane >> 4);
      });
      team.min_across(keys, kOtherHalf);
      const bool improved = team.ballot([&](int lane) {
        if (HalfKey::cost(keys[lane]) >= best[lane].cost) return false;
        best[lane].mv = moved(best[lane].mv, HalfKey::index(keys[lane]) != 0 ? 1 : -1);
        best[lane].cost = HalfKey::cost(keys[lane]);
        return true;
      }) != 0;
      idle = improved ? 0 : idle + 1;
      if (++moves == 2 * rounds || idle == 2) {
        step /= 2;
        moves = idle = 0;
      }
    }
  }

  WARPENC_FN void refine(auto& team, int list, int shape, int first_step, Lanes<Match>& best) const {
    refine(team, list, shape, first_step, job.effort.search_rounds, Alone{}, best);
  }
};

}  // namespace warpenc
