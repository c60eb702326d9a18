// Chooses among a macroblock's survivors with its neighbours' motion known, and really tries skip or direct.
//
// The parallel form runs on the last pass's estimate. It leaves the wavefront, which has the true neighbours, few
// macroblocks whose inferred motion has not been measured already.
#pragma once

#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/residual.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

template <bool kInOrder>
struct SettleKernel : MbKernel {
  static constexpr const char* kName = kInOrder ? "settle" : "pre-settle";
  static constexpr bool kWavefront = kInOrder;
  struct Scratch {
    Neighbours neighbours;
    ResidualScratch residual;
    MbPixels source;
    MbPixels prediction;
    Survivors survivors;
    int totals[kSurvivors];
  };

  // Puts the inferred motion in the worst survivor's place.
  static WARPENC_FN void try_inferred(auto& team, Scratch& scratch, const ResidualCoder& coder, const MbPlace& mb) {
    const FrameJob& job = coder.job;
    const Motion& inferred = scratch.neighbours.inferred;
    predict_inter(team, job, mb, inferred, scratch.prediction);
    const PredictionError error = prediction_error(team, coder, scratch.prediction);
    // P_Skip's vector is nearly always the predicted one.
    const Header header{job.type == SliceType::kB ? job.model.direct : job.model.whole + 2 * difference_bits(0), true};
    ResidualCosts costs{kHugeCost, error.luma + error.chroma};

    const int best = ranked(scratch.totals, 1);
    const ResidualCosts& rival = scratch.survivors.costs[best];
    const int rival_body = lesser(rival.coded, rival.uncoded);
    const int saving = scratch.totals[best] - rival_body - job.model.lambda * header.bits;
    if (costs.uncoded - rival.uncoded < with_margin(2 * saving + (rival.uncoded - rival_body) / 4, job.effort.settle_margin) &&
        rival.coded < kHugeCost) {
      costs = measure_residual(team, coder, scratch.prediction, error);
    }
    const int worst = ranked(scratch.totals, -1);
    team.each(8, [&](int i) {
      scratch.survivors.motion[worst].mv[i >> 2][i & 3] = inferred.mv[i >> 2][i & 3];
      if (i > 0) return;
      scratch.survivors.costs[worst] = costs;
      scratch.totals[worst] = total_cost(job.model, header, costs);
    });
    if (!kInOrder) copy_words(team, job.work.survivors[mb.index], scratch.survivors);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const ResidualCoder coder{job, scratch.residual, scratch.source, job.qps[index], job.model.level_lambda};
    const int still = colocated_still(job, mb);
    copy_words(team, scratch.survivors, job.work.survivors[index]);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    if (kInOrder) team.wait(job.wavefront, [&](int lane) { return earlier_neighbour(job.layout, mb, lane); });
    load_neighbours(team, job, kInOrder ? job.work.motion : job.work.estimate, mb, still, scratch.neighbours);

    const auto headers = headers_of(team, job, scratch.neighbours, scratch.survivors.motion);
    team.each([&](int lane) {
      if (lane % 8 == 0) scratch.totals[lane / 8] = total_cost(job.model, headers[lane], scratch.survivors.costs[lane / 8]);
    });
    if (team.ballot([&](int lane) { return headers[lane].inferred; }) == 0) try_inferred(team, scratch, coder, mb);

    const int best = ranked(scratch.totals, 1);
    const bool intra = scratch.survivors.intra_cost < scratch.totals[best];
    team.each(8, [&](int i) {
      job.work.motion[index].mv[i >> 2][i & 3] = intra ? Mv::unused() : scratch.survivors.motion[best].mv[i >> 2][i & 3];
    });
    if (kInOrder) team.publish(job.wavefront, index);
    team.once([&] {
      const int inter_plan = (scratch.totals[best] & 1) != 0 ? kPlanCoded : kPlanUncoded;
      job.work.plans[index] = static_cast<uint8_t>(intra ? scratch.survivors.intra_types : inter_plan);
    });
  }
};

using PreSettle = SettleKernel<false>;
using Settle = SettleKernel<true>;

}  // namespace warpenc::h264
