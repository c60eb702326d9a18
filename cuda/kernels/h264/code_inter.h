// Transforms, quantises and reconstructs the inter macroblocks, whose motion is settled.
#pragma once

#include "cuda/kernels/h264/commit.h"
#include "cuda/kernels/h264/inter_prediction.h"

namespace warpenc::h264 {

struct CodeInter : MbKernel {
  static constexpr const char* kName = "code inter";
  struct Scratch {
    ResidualScratch residual;
    MbPixels source;
    MbPixels pixels;
    Coefficients levels[2];  // By transform size.
  };

  // Below this, a residual that seems to pay may round to nothing, and a still picture would send it again and again.
  static constexpr int kFineQp = 14;

  static constexpr MbState uncoded() { return {MbType::kInter16x16, false, 0, 0, 0}; }

  static WARPENC_FN int squared_error(auto& team, const Scratch& scratch) {
    return team.sum(
        [&](int lane) { return lane < kMbBlocks ? ssd(scratch.source.block[lane], scratch.pixels.block[lane]) : 0; });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    start_records(team, job, index);
    const int plan = job.work.plans[index];
    if ((plan & kPlanAnyIntra) != 0) return;
    const MbPlace mb = place_of(job.layout, index);
    const ResidualCoder coder{job, scratch.residual, scratch.source, job.qps[index], job.model.level_lambda};
    predict_inter(team, job, mb, job.work.motion[index], scratch.pixels);
    MbState state = uncoded();
    int cost = 0;
    if (plan == kPlanCoded) {
      load_mb(team, job.layout, job.source, mb, scratch.source);
      Residual luma = coder.luma_4x4(team, scratch.pixels, false, scratch.levels[0].value);
      if (job.transform_8x8) {
        const Residual large = coder.luma_8x8(team, scratch.pixels, scratch.levels[1].value);
        state.transform_8x8 = large.coded_groups != 0 && (large.cost <= luma.cost || luma.coded_groups == 0);
        if (state.transform_8x8) luma = large;
      }
      const Residual chroma = coder.chroma(team, scratch.pixels, scratch.levels[state.transform_8x8].value);
      state.coded_groups = luma.coded_groups | chroma.coded_groups;
      cost = luma.cost + chroma.cost;
    }
    const bool is_fine = state.coded_groups != 0 && coder.qp < kFineQp;
    const int error = is_fine ? squared_error(team, scratch) : 0;
    commit(team, coder, mb, state, cost, false, scratch.levels[state.transform_8x8].value, scratch.pixels);
    if (!is_fine || squared_error(team, scratch) < error || job.work.states[index].intra()) return;
    predict_inter(team, job, mb, job.work.motion[index], scratch.pixels);
    store_mb(team, job.layout, job.work.unfiltered, mb, scratch.pixels);
    team.once([&] { job.work.states[index] = uncoded(); });
  }
};

}  // namespace warpenc::h264
