// The inter mode decision among the search's vectors alone: each list's for the whole macroblock, and both together.
// They all survive. The inferred motion is left to settling.
#pragma once

#include "cuda/kernels/h264/matching.h"
#include "cuda/kernels/h264/residual.h"

namespace warpenc::h264 {

struct QuickDecide : MbKernel, ForEachDepth {
  static constexpr const char* kName = "quick decide";
  static constexpr int kOccupancy = 28;
  static constexpr int kConvoy = 14;
  static constexpr int kBoth = 2;  // The ways are the two lists, and this.
  using WayKey = CostKey<2>;
  struct Scratch {
    Neighbours neighbours;
    ResidualScratch residual;
    MbPixels source;
    MbPixels predictions[kBoth + 1];
    PredictionError errors[kBoth + 1];
    Survivors survivors;
  };

  // Fills the scratch's predictions and errors. Returns the least SATD, if an intra probe will need it.
  static WARPENC_FN int predict(auto& team, Scratch& scratch, const Original& original, const MbPlace& mb,
                                const Found* found) {
    const FrameJob& job = original.job;
    const auto keep = [&](int way, const MbSamples& samples, int texture) {
      const PredictionError error = original.error_of(original.squared_errors(team, samples), texture);
      team.each([&](int lane) {
        samples[lane].write(lane, scratch.predictions[way]);
        if (lane == 0) scratch.errors[way] = error;
      });
    };
    const auto from = [&](int list) {
      return samples_from(
          team, job, mb, [&](int /*lane*/) { return list; }, [&](int /*lane*/) { return found[list].mv; });
    };
    MbSamples past = from(0);
    if (job.weighted) past = team.map([&](int lane) { return faded(job.weights, past[lane], lane); });
    const MbSamples future = job.lists() == 1 ? past : from(1);
    const Original::Two textures = original.texture_costs(team, past, future);
    keep(0, past, textures.first);
    if (job.lists() == 1) return found[0].satd;
    keep(1, future, textures.second);
    const auto both = team.map([&](int lane) { return mix(past[lane], future[lane], job.bi_weights[0][0]); });
    keep(kBoth, both, original.texture_costs(team, both, both).first);
    if (job.effort.intra_margin == 0) return 0;
    const int satd_of_both = team.sum([&](int block) {
      return block < kLumaBlocks ? satd(scratch.source.block[block], scratch.predictions[kBoth].block[block]) : 0;
    });
    return lesser(lesser(found[0].satd, found[1].satd), satd_of_both << kSatdShift);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const Original original = Original::of(team, job, mb);
    const ResidualCoder coder{job, scratch.residual, scratch.source, original.qp, job.model.level_lambda};
    const Found found[2] = {job.work.found[0][index], job.work.found[job.lists() - 1][index]};
    const int ways = job.lists() == 1 ? 1 : kBoth + 1;
    Survivors& survivors = scratch.survivors;
    team.each([&](int lane) {
      const int list = (lane >> 2) & 1;
      const bool used = lane >> 3 < ways && lane >> 3 != 1 - list;
      survivors.motion[lane >> 3].mv[list][lane & 3] = !used ? Mv::unused() : list == 0 ? found[0].mv : found[1].mv;
      original.samples[lane].write(lane, scratch.source);
    });
    load_neighbours(team, job, job.work.estimate, mb, colocated_still(job, mb), scratch.neighbours);
    const int least_satd = predict(team, scratch, original, mb, found);
    const auto headers = headers_of(team, job, scratch.neighbours, survivors.motion);
    const bool drawn = original.is_drawn(team);

    // Residuals are measured from the best way down, for as long as one pays. The others' are guessed.
    auto costs = team.map([&](int lane) {
      if (lane >> 3 >= ways) return ResidualCosts{kHugeCost, kHugeCost, 0};
      return ResidualCosts{kHugeCost, scratch.errors[lane >> 3].total(), scratch.errors[lane >> 3].luma};
    });
    const auto key_of = [&](int lane) {
      return WayKey::of(lesser(total_cost(job.model, headers[lane], costs[lane]), kHugeCost - 1), lane >> 3);
    };
    const auto keys = team.map(key_of);
    int limit = INT32_MAX;
    int last = -1;
    WARPENC_NO_UNROLL
    for (int turn = 0; turn < ways; ++turn) {
      last = team.min([&](int lane) { return keys[lane] > last ? keys[lane] : INT32_MAX; });
      if (WayKey::cost(last) > limit) break;
      const int way = WayKey::index(last);
      team.keep_pace();
      const ResidualCosts measured = measure_residual(team, coder, scratch.predictions[way], scratch.errors[way],
                                                      job.effort.both_transforms || drawn);
      costs = team.map([&](int lane) {
        if (lane >> 3 == way) return measured;
        return turn == 0 && lane >> 3 < ways ? guessed_costs(measured, costs[lane].uncoded, costs[lane].luma)
                                             : costs[lane];
      });
      if (measured.coded >= measured.uncoded) break;
      if (turn == 0) limit = with_margin(WayKey::cost(last), job.effort.quick_margin);
    }

    const int best_key = team.min(key_of);
    const int best = WayKey::index(best_key);
    const int best_bits = team.get(headers, 8 * best).bits;
    team.each([&](int lane) {
      if (lane % 8 == 0) survivors.costs[lane >> 3] = costs[lane];
      if (lane < 8) job.work.motion[index].mv[lane >> 2][lane & 3] = survivors.motion[best].mv[lane >> 2][lane & 3];
      if (lane > 0) return;
      survivors.best_cost = WayKey::cost(best_key);
      survivors.best_satd = least_satd + search_lambda(job, index) * best_bits;
      survivors.intra_cost = kHugeCost;
      survivors.intra_types = 0;
      survivors.drawn = drawn;
      survivors.best = static_cast<uint8_t>(best);
    });
    copy_words(team, job.work.survivors[index], survivors);
  }
};

}  // namespace warpenc::h264
