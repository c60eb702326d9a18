// The best motion of each shape by SATD, for the mode decision to measure.
#pragma once

#include "cuda/kernels/h264/matching.h"
#include "cuda/kernels/motion/scan.h"

namespace warpenc::h264 {

struct ProposalScratch {
  Neighbours neighbours;
  Trials trials[2];
  Motion best;                 // By list: the whole macroblock's best, then the best of the partitions so far.
  Mv predictors[kMaxRefs][4];  // For one list and shape, by reference and quadrant.
  Match matches[2][4];         // For one shape, by list and quadrant.
  int inferred_satd[4];        // By quadrant.
  Motion motion[kSurvivors];
  int costs[kSurvivors];
};

template <class Matcher>
struct Proposer {
  const FrameJob& job;
  const Matcher& matcher;
  ProposalScratch& scratch;

  // Where the search and the neighbours suggest to look.
  WARPENC_FN Mv first_trial(int list, int i) const {
    const MbPlace& mb = matcher.mb;
    const Mv* around = scratch.neighbours.mv[list];
    if (i < 5) {
      const int at = mb_at(job.layout, mb.x + (i == 2) - (i == 1), mb.y + (i == 4) - (i == 3));
      return at < 0 ? Mv::unused() : job.work.found[list][at].mv;
    }
    if (i < 5 + kMaxRefs) return i - 5 < job.ref_count[list] ? scratch.predictors[i - 5][0] : Mv::unused();
    if (i < 4 + 2 * kMaxRefs) {
      const int ref = i - 4 - kMaxRefs;
      if (ref >= job.ref_count[list]) return Mv::unused();
      const Mv found = job.work.found[list][mb.index].mv;
      const int scale = 256 * job.distances[list][ref] / job.distances[list][0];
      constexpr int kGrid = Matcher::kStartsWhole ? 2 : 0;
      const auto scaled = [&](int part) { return ((part * scale + (128 << kGrid)) >> (8 + kGrid)) * (1 << kGrid); };
      return matcher.vector(scaled(found.x()), scaled(found.y()), ref);
    }
    switch (i - 4 - 2 * kMaxRefs) {
      case 0:
        return Mv::of(0, 0);
      case 1:
        return around[kLeftUpper];
      case 2:
        return around[kTopLeftHalf];
      default:
        return job.work.estimate[mb.index].mv[list][i & 1 ? 0 : 3];
    }
  }
  static constexpr int kFirstTrials = 9 + 2 * kMaxRefs;
  // The quarters add one, and the halves need room for four.
  static_assert(kFirstTrials + kScannedParts + 1 + 4 <= kMaxTrials);
  static constexpr int kScanThreshold = 20;  // In bits. A drawing that matches better than this is not scanned.

  WARPENC_FN void add_scanned_trials(auto& team, int list) const {
    const Found found = job.work.found[list][matcher.mb.index];
    if (found.satd < 16 * kScanThreshold * search_lambda(job, matcher.mb.index)) return;
    const auto vectors = scan_around(team, matcher, list, found.mv, scratch.predictors[0][0]);
    matcher.add_trials(
        team, list, kScannedParts, [&](int lane) { return vectors[lane]; }, scratch.trials[list]);
  }

  // Leaves each partition's best vector in this list in `matches`.
  WARPENC_FN void search_list(auto& team, int list, int shape, bool drawn) const {
    Trials& trials = scratch.trials[list];
    team.each(4 * job.ref_count[list], [&](int i) {
      scratch.predictors[i >> 2][i & 3] =
          predictor(scratch.neighbours.mv[list], scratch.best.mv[list], shape, i & 3, i >> 2);
    });
    if (shape != kColumns) {
      // The quarters start from the whole's result, and the halves from the quarters'.
      matcher.add_trials(
          team, list, shape == kWhole ? kFirstTrials : 4,
          [&](int i) { return shape == kWhole ? first_trial(list, i) : scratch.best.mv[list][i]; }, trials);
    }
    if (shape == kWhole && drawn) add_scanned_trials(team, list);
    const int refs = shape == kWhole ? job.ref_count[list] : 1;
    WARPENC_NO_UNROLL
    for (int ref = 0; ref < refs; ++ref) {
      auto best = matcher.best_trial(team, list, shape, shape == kWhole ? ref : -1, trials,
                                     [&](int quadrant, int of_ref) { return scratch.predictors[of_ref][quadrant]; });
      const int step = Matcher::kStartsWhole ? 4 : shape == kQuarters ? job.effort.quarter_step : ref > 0 ? 2 : 1;
      // The search has been all round its own vector.
      const bool searched = !Matcher::kStartsWhole && shape == kWhole &&
                            team.get(best, 0).mv == job.work.found[list][matcher.mb.index].mv;
      if (!searched) matcher.refine(team, list, shape, step, best);
      team.each([&](int lane) {
        Match& kept = scratch.matches[list][quadrant_of(lane)];
        if (lane % 4 != 0 || lane >= 16 || (ref > 0 && kept.cost <= best[lane].cost)) return;
        kept = best[lane];
        if (shape == kWhole || shape == kQuarters) scratch.best.mv[list][quadrant_of(lane)] = kept.mv;
      });
    }
  }

  struct Pair {
    Match match[2];
    int cost;
  };

  // Bi-prediction from the two lists' best vectors, each then refined against the other.
  WARPENC_FN Lanes<Pair> pair_up(auto& team, int shape) const {
    auto pairs = team.map([&](int lane) {
      return Pair{{scratch.matches[0][quadrant_of(lane)], scratch.matches[1][quadrant_of(lane)]}, 0};
    });
    // Each half of the team fetches one list.
    const auto own = team.map(
        [&](int lane) { return matcher.predict(lane, lane >> 4, scratch.matches[lane >> 4][quadrant_of(lane)].mv); });
    const auto other = team.swap(own, kOtherHalf);
    const auto future_weight = [&](int lane) {
      return bi_weight(job, pairs[lane].match[0].mv, pairs[lane].match[1].mv);
    };
    auto sums = team.map([&](int lane) {
      const int weight = lane < 16 ? future_weight(lane) : 64 - future_weight(lane);
      return matcher.distance(lane, mix(own[lane], other[lane], weight));
    });
    team.sum_across(sums, lanes_within(shape));
    team.each([&](int lane) {
      Pair& pair = pairs[lane];
      pair.cost = (sums[lane] << kSatdShift) + matcher.rate_of(pair.match[0]) + matcher.rate_of(pair.match[1]);
    });
    const int rounds = shape == kWhole ? job.effort.bi_rounds : job.effort.bi_partition_rounds;
    WARPENC_NO_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const int list = round & 1;
      Lanes<Partner> partner;
      auto moving = team.map([&](int lane) {
        const Match fixed = list == 0 ? pairs[lane].match[1] : pairs[lane].match[0];
        partner[lane] = {matcher.predict(lane, 1 - list, fixed.mv),
                         list == 0 ? future_weight(lane) : 64 - future_weight(lane)};
        Match match = list == 0 ? pairs[lane].match[0] : pairs[lane].match[1];
        match.cost = pairs[lane].cost;
        match.fixed_cost += matcher.rate_of(fixed);
        return match;
      });
      matcher.refine(
          team, list, shape, 1, job.effort.search_rounds, [&](int lane) { return partner[lane]; }, moving);
      team.each([&](int lane) {
        Pair& pair = pairs[lane];
        pair.match[0].mv = list == 0 ? moving[lane].mv : pair.match[0].mv;
        pair.match[1].mv = list == 1 ? moving[lane].mv : pair.match[1].mv;
        pair.cost = moving[lane].cost;
      });
    }
    return pairs;
  }

  struct Choice {
    Mv past;
    Mv future;
    int cost;
  };

  // `way` is 0 or 1 for that list, 2 for both and 3 for direct.
  [[nodiscard]] WARPENC_FN Choice choice(int way, int quadrant, const Pair& pair) const {
    const Match& past = scratch.matches[0][quadrant];
    const Match& future = scratch.matches[1][quadrant];
    const Motion& direct = scratch.neighbours.inferred;
    switch (way) {
      case 0:
        return {past.mv, Mv::unused(), past.cost};
      case 1:
        return {Mv::unused(), future.mv, future.cost};
      case 2:
        return {pair.match[0].mv, pair.match[1].mv, pair.cost + matcher.lambda * job.model.bi};
      default:
        return {direct.mv[0][quadrant], direct.mv[1][quadrant],
                (scratch.inferred_satd[quadrant] << kSatdShift) - matcher.lambda * job.model.b_type};
    }
  }

  // Fills the scratch's motion and costs, and returns how many there are. A whole macroblock has one for each way
  // of predicting; partitions each take their best way.
  WARPENC_FN int propose(auto& team, int shape, bool drawn) const {
    WARPENC_NO_UNROLL
    for (int list = 0; list < job.lists(); ++list) search_list(team, list, shape, drawn);
    team.keep_pace();
    Lanes<Pair> pairs{};
    if (job.lists() == 2) pairs = pair_up(team, shape);
    const int ways = job.lists() == 1 ? 1 : shape == kQuarters ? 4 : 3;
    const int count = shape == kWhole ? ways : 1;
    // Lane 4 q + i settles quadrant q of proposal i.
    const auto choices = team.map([&](int lane) {
      const int quadrant = quadrant_of(lane);
      Choice best = choice(shape == kWhole ? lesser(lane & 3, ways - 1) : 0, quadrant, pairs[lane]);
      for (int way = 1; way < ways && shape != kWhole; ++way) {
        const Choice other = choice(way, quadrant, pairs[lane]);
        if (other.cost < best.cost) best = other;
      }
      return best;
    });
    auto costs = team.map([&](int lane) { return choices[lane].cost; });
    team.sum_across(costs, across_partitions(shape));
    team.each(16, [&](int lane) {
      scratch.motion[lane & 3].mv[0][quadrant_of(lane)] = choices[lane].past;
      scratch.motion[lane & 3].mv[1][quadrant_of(lane)] = choices[lane].future;
      if (lane < 4) scratch.costs[lane] = costs[lane] + matcher.lambda * type_bits(job, shape);
    });
    return count;
  }
};

}  // namespace warpenc::h264
