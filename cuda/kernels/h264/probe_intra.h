// Codes macroblocks as intra from the source's own neighbours, in parallel, and keeps only the cost and the types
// that did well. So the wavefront need not ask whether intra pays, and mostly has one type to try.
#pragma once

#include "cuda/kernels/h264/intra_coder.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

struct ProbeIntra : MbKernel {
  static constexpr const char* kName = "probe intra";
  static constexpr int kOccupancy = 24;
  using Scratch = IntraScratch;

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const CostModel& model = job.model;
    const bool inter = job.type != SliceType::kI;
    if (!inter) start_records(team, job, index);
    Survivors& survivors = job.work.survivors[index];
    const int rival = inter ? survivors.best_cost : kHugeCost - 1;
    if (inter && !has_residual(rival) && rival < model.cost_of_bits(job.effort.intra_threshold)) return;

    const MbPlace mb = place_of(job.layout, index);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    const IntraCoder coder = IntraCoder::of(team, job, scratch, mb, job.source, nullptr);
    const WholeChoice whole = coder.choose_16x16(team);
    if (inter && whole.satd << kSatdShift > with_margin(survivors.best_satd, job.effort.intra_margin)) return;

    const bool small_blocks =
        (job.effort.intra_4x4 && rival >= model.cost_of_bits(job.effort.intra_4x4_threshold)) || !job.transform_8x8;
    const int types = kPlanIntra16x16 | (job.transform_8x8 ? kPlanIntra8x8 : 0) | (small_blocks ? kPlanIntra4x4 : 0);
    const IntraResult result = coder.code(team, types, whole.mode, rival);
    if (result.cost == kHugeCost) return;
    const MbPixels& shown = scratch.codings[result.coding].pixels;
    const int texture = inter ? lost_texture_cost(team, model, job.qps[index], scratch.source, shown) : 0;
    team.once([&] {
      survivors.intra_cost =
          with_margin(result.cost, model.probe_scale) + texture + model.lambda * model.intra_in_inter;
      survivors.intra_types = static_cast<int16_t>(result.good_types);
      if (!inter) job.work.plans[index] = static_cast<uint8_t>(result.good_types);
    });
  }
};

}  // namespace warpenc::h264
