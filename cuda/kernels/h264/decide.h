// The inter mode decision, against estimated neighbours. Shapes are searched by SATD; the promising ones are measured
// by rate and distortion, and the best few survive.
#pragma once

#include "cuda/kernels/h264/bypass.h"
#include "cuda/kernels/h264/proposals.h"
#include "cuda/kernels/h264/shortlist.h"

namespace warpenc::h264 {

template <bool kLossless>
struct DecideKernel : MbKernel, ForEachDepth {
  static constexpr const char* kName = "decide";
  static constexpr int kOccupancy = 20;
  static constexpr int kConvoy = 10;
  static constexpr Purpose kPurpose = kToDeepen;
  // In bits. The edges of a drawing move by whole samples, and each its own way, so small parts often match exactly.
  static constexpr int kDrawnThreshold = 20;
  using Matcher = BlockMatcher<FrameJob, std::conditional_t<kLossless, ByBypassBits, BySatd>>;
  struct Scratch {
    ProposalScratch proposals;
    ResidualScratch residual;
    MbPixels source;
    MbPixels prediction;
    Survivors survivors;
    int totals[kSurvivors];
  };

  static WARPENC_FN void start(auto& team, Scratch& scratch, bool drawn) {
    team.each([&](int lane) {
      const Mv inferred = scratch.proposals.neighbours.inferred.mv[(lane >> 2) & 1][lane & 3];
      scratch.proposals.motion[lane >> 3].mv[(lane >> 2) & 1][lane & 3] = inferred;
      scratch.survivors.motion[lane >> 3].mv[(lane >> 2) & 1][lane & 3] = Mv::unused();
      if (lane < 8) scratch.proposals.best.mv[lane >> 2][lane & 3] = Mv::unused();
      if (lane == 0) scratch.survivors.drawn = drawn;
      if (lane < 2) scratch.proposals.trials[lane].count = 0;
      if (lane >= kSurvivors) return;
      scratch.survivors.costs[lane] = {kHugeCost, kHugeCost, 0};
      scratch.totals[lane] = kHugeCost;
      scratch.proposals.costs[lane] = 0;
    });
  }

  // A later pass starts from the survivors of the one before, priced against the neighbours' latest motion.
  static WARPENC_FN void resume(auto& team, Scratch& scratch, const Job& job, int index) {
    copy_words(team, scratch.survivors, job.work.survivors[index]);
    const auto headers = headers_of(team, job, scratch.proposals.neighbours, scratch.survivors.motion);
    team.each([&](int lane) {
      if (lane % 8 == 0)
        scratch.totals[lane / 8] = total_cost(job.model, headers[lane], scratch.survivors.costs[lane / 8]);
    });
  }

  // Measures a mode, and lets it take the place of the worst survivor.
  static WARPENC_FN void measure(auto& team, Scratch& scratch, const ResidualCoder& coder, const Original& original,
                                 const Motion& motion, const Header& header, const MbSamples& prediction) {
    const FrameJob& job = coder.job;
    ResidualCosts costs;
    if constexpr (kLossless) {
      costs = bypass_costs(team, job.model, scratch.source, scratch.prediction);
    } else {
      const PredictionError error = original.error(team, prediction);
      costs = measure_residual(team, coder, scratch.prediction, error,
                               job.effort.both_transforms || scratch.survivors.drawn);
    }
    const int total = total_cost(job.model, header, costs);
    const int worst = ranked(scratch.totals, -1);
    if (total >= scratch.totals[worst]) return;
    team.each(8, [&](int i) {
      scratch.survivors.motion[worst].mv[i >> 2][i & 3] = motion.mv[i >> 2][i & 3];
      if (i > 0) return;
      scratch.survivors.costs[worst] = costs;
      scratch.totals[worst] = total;
    });
  }

  static WARPENC_FN int inferred_satd(auto& team, Scratch& scratch, const Matcher& matcher) {
    auto sums =
        team.map([&](int lane) { return lane < 16 ? matcher.distance(lane, scratch.prediction.block[lane]) : 0; });
    const int total = team.sum([&](int lane) { return sums[lane]; });
    team.sum_across(sums, within(4));
    team.each(16, [&](int lane) {
      if (lane % 4 == 0) scratch.proposals.inferred_satd[lane / 4] = sums[lane];
    });
    return (total << kSatdShift) + matcher.lambda * matcher.job.model.direct;
  }

  static WARPENC_FN bool is_worth_splitting(const Scratch& scratch, const FrameJob& job) {
    const int total = scratch.totals[ranked(scratch.totals, 1)];
    const int threshold = has_residual(total) ? job.effort.partition_threshold : job.effort.uncoded_partition_threshold;
    return total >= job.model.cost_of_bits(scratch.survivors.drawn ? kDrawnThreshold : threshold);
  }

  static WARPENC_FN Load load_of(const Job& job, int mb) {
    const Survivors& quick = job.work.survivors[mb];
    const int threshold = quick.drawn ? kDrawnThreshold : job.effort.deepen_threshold;
    return quick.best_cost >= job.model.cost_of_bits(threshold) ? Load::kHeavy : Load::kNone;
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int place) {
    const bool deepens = !job.first_pass && !job.settled;
    const int index = deepens ? listed_mb(job, kPurpose, place) : place;
    if (index < 0) return;
    const MbPlace mb = place_of(job.layout, index);
    ProposalScratch& proposals = scratch.proposals;
    const Matcher matcher = Matcher::of(team, job, mb);
    const Proposer<Matcher> proposer{job, matcher, proposals};
    const ResidualCoder coder{job, scratch.residual, scratch.source, job.qps[index], job.model.level_lambda};
    const Original original = Original::of(team, job, mb);
    write_lanes(team, original.samples, scratch.source);
    load_neighbours(team, job, job.work.estimate, mb, colocated_still(job, mb), proposals.neighbours);
    // The labels of a mask may differ by only one level.
    start(team, scratch, original.is_drawn(team, kLossless ? 1 : Original::kHardEdge));
    if (!job.first_pass) resume(team, scratch, job, index);

    // The rounds take the inferred motion, the whole macroblock, quarters, and then the two kinds of halves.
    int best_satd = kHugeCost;
    WARPENC_NO_UNROLL
    for (int round = 0; round < 5; ++round) {
      team.keep_pace();
      const int shape = round < 2 ? kWhole : kQuarters + 2 - round;
      const int count = round == 0 ? 1 : proposer.propose(team, shape, scratch.survivors.drawn);
      const int earlier_satd = best_satd;
      const int cheapest = proposals.costs[ranked(proposals.costs, 1)];
      if (round > 0) best_satd = lesser(best_satd, round == 1 ? cheapest : proposals.costs[0]);
      // The best whole macroblock is measured whatever the inferred motion gave, since that is only an estimate.
      int limit = with_margin(best_satd, job.effort.measure_margin);
      if (round == 1) limit = greater(limit, cheapest);
      const auto headers = headers_of(team, job, proposals.neighbours, proposals.motion);
      WARPENC_NO_UNROLL
      for (int i = 0; i < count; ++i) {
        // The inferred motion's SATD is needed in any case.
        const bool known = has_survived(team, scratch.survivors, proposals.motion[i]);
        if (round > 0 && (known || proposals.costs[i] > limit)) continue;
        const MbSamples prediction = predict_inter(team, job, mb, proposals.motion[i]);
        write_lanes(team, prediction, scratch.prediction);
        if (!known) measure(team, scratch, coder, original, proposals.motion[i], team.get(headers, 8 * i), prediction);
      }
      if (round == 1 && !is_worth_splitting(scratch, job)) break;
      if (round == 0) best_satd = inferred_satd(team, scratch, matcher);
      if (round == 2 && proposals.costs[0] - matcher.lambda * (type_bits(job, kQuarters) - type_bits(job, kRows)) >
                            with_margin(earlier_satd, job.effort.split_margin)) {
        break;
      }
    }

    const int best = ranked(scratch.totals, 1);
    team.once([&] {
      scratch.survivors.best = static_cast<uint8_t>(best);
      if (job.settled) return;
      scratch.survivors.best_cost = scratch.totals[best];
      scratch.survivors.best_satd = best_satd;
      scratch.survivors.intra_cost = kHugeCost;
      scratch.survivors.intra_types = 0;
    });
    copy_words(team, job.work.survivors[index], scratch.survivors);
    // Until the intra costs are weighed again, an intra macroblock stays one.
    const bool intra = job.settled && (job.work.plans[index] & kPlanAnyIntra) != 0;
    team.each(8, [&](int i) {
      job.work.motion[index].mv[i >> 2][i & 3] =
          intra ? Mv::unused() : scratch.survivors.motion[best].mv[i >> 2][i & 3];
    });
  }
};

using Decide = DecideKernel<false>;
using DecideLossless = DecideKernel<true>;
using ListDeepened = ListWork<Decide>;

}  // namespace warpenc::h264
