// Codes macroblocks as intra from the source's own neighbours, in parallel, and keeps only the cost and the types
// that did well. So the wavefront need not ask whether intra pays, and mostly has one type to try.
#pragma once

#include "cuda/kernels/h264/intra_coder.h"
#include "cuda/kernels/h264/shortlist.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

struct ProbeIntra : MbKernel, ForEachDepth {
  static constexpr const char* kName = "probe intra";
  static constexpr int kOccupancy = 24;
  static constexpr int kConvoy = 8;
  using Scratch = IntraScratch;

  static constexpr Purpose kPurpose = kToProbe;

  // Where the search's vectors disagree, as in fast blur, a mode that looks cheap against estimated neighbours is often
  // dear against the true ones. This is about what it may then cost more.
  static WARPENC_FN int risk_of(const Job& job, int mb) {
    const Found* found = job.work.found[0];
    const auto bits_from = [&](int back) {
      return vector_bits(found[mb].mv, found[greater(mb - back, 0)].mv) - 2 * difference_bits(0);
    };
    return job.model.lambda * (bits_from(1) + bits_from(job.layout.mb_width));
  }

  static WARPENC_FN Load load_of(const Job& job, int mb) {
    const int rival = job.work.survivors[mb].best_cost;
    if (!has_residual(rival) && rival + risk_of(job, mb) < job.model.cost_of_bits(job.effort.intra_threshold))
      return Load::kNone;
    const int intra = job.intra_costs[mb];
    if (intra << kSatdShift > with_margin(job.work.survivors[mb].best_satd, job.effort.coarse_margin))
      return Load::kNone;
    return rival >= job.model.cost_of_bits(job.effort.intra_8x8_threshold) ? Load::kHeavy : Load::kLight;
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int place) {
    const CostModel& model = job.model;
    const bool inter = job.type != SliceType::kI;
    if (!inter) start_records(team, job, place);
    const int index = inter ? listed_mb(job, kPurpose, place) : place;
    if (index < 0) return;
    Survivors& survivors = job.work.survivors[index];
    const int rival = inter ? survivors.best_cost : kHugeCost - 1;

    const MbPlace mb = place_of(job.layout, index);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    load_border(
        team, job, mb, job.source, [](int /*neighbour*/) { return false; }, scratch.canvas);
    const IntraCoder coder = IntraCoder::of(job, scratch, mb, job.qps[index], model.intra_level_lambda);
    const WholeChoice whole = coder.choose_16x16(team);
    if (inter && whole.satd << kSatdShift > with_margin(survivors.best_satd, job.effort.intra_margin)) return;

    const bool small_blocks =
        (job.effort.intra_4x4 && rival >= model.cost_of_bits(job.effort.intra_4x4_threshold)) || !job.transform_8x8;
    const int types =
        kPlanIntra16x16 |
        (job.transform_8x8 && rival >= model.cost_of_bits(job.effort.intra_8x8_threshold) ? kPlanIntra8x8 : 0) |
        (small_blocks ? kPlanIntra4x4 : 0);
    LoadedBorder border;
    // A drawing's cost may all lie in its first blocks.
    const int slack = !inter || survivors.drawn ? 64 : job.effort.intra_slack;
    const IntraResult result = coder.code(team, border, types, whole.mode, {rival, slack});
    if (result.cost == kHugeCost) return;
    int texture = 0;
    if (inter) {
      const auto shown = lanes_of(team, scratch.codings[result.coding].pixels);
      texture = Original::of(team, job, job.qps[index], lanes_of(team, scratch.source))
                    .texture_costs(team, shown, shown)
                    .first;
    }
    team.once([&] {
      survivors.intra_cost =
          with_margin(result.cost, model.probe_scale) + texture + model.lambda * model.intra_in_inter;
      survivors.intra_types = static_cast<int16_t>(result.good_types);
      if (!inter) job.work.plans[index] = static_cast<uint8_t>(result.good_types);
    });
  }
};

using ListProbed = ListWork<ProbeIntra>;

}  // namespace warpenc::h264
