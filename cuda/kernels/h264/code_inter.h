// Transforms, quantises and reconstructs the inter macroblocks, whose motion is settled.
#pragma once

#include "cuda/kernels/h264/commit.h"
#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/shortlist.h"
#include "cuda/kernels/h264/smooth_qp.h"

namespace warpenc::h264 {

struct CodeInter : MbKernel, ForEachDepth {
  static constexpr const char* kName = "code inter";
  static constexpr Purpose kPurpose = kToCode;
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

  // In a picture that is neither a reference nor inspected, only intra macroblocks read samples.
  static WARPENC_FN bool is_read(const Job& job, const MbPlace& mb) {
    if (job.planes != nullptr) return true;
    for (int i = 0; i < 4; ++i) {
      const int later = mb_at(job.layout, mb.x - greater(i - 2, -1), mb.y + (i > 0));
      if (later >= 0 && (job.work.plans[later] & kPlanAnyIntra) != 0) return true;
    }
    return false;
  }

  // Those that are left out are done with this.
  static WARPENC_FN Load load_of(const Job& job, int mb) {
    if (job.work.plans[mb] != kPlanUncoded) return job.work.plans[mb] == kPlanCoded ? Load::kHeavy : Load::kNone;
    job.work.states[mb] = uncoded();
    return is_read(job, place_of(job.layout, mb)) ? Load::kLight : Load::kNone;
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int place) {
    const int index = listed_mb(job, kPurpose, place);
    if (index < 0) return;
    const int plan = job.work.plans[index];
    const MbPlace mb = place_of(job.layout, index);
    const ResidualCoder coder{job, scratch.residual, scratch.source, job.work.sent_qps[index],
                              lambda_as_sent(job, index, job.model.level_lambda)};
    write_lanes(team, predict_inter(team, job, mb, job.work.motion[index]), scratch.pixels);
    MbState state = uncoded();
    int cost = 0;
    if (plan == kPlanCoded) {
      load_mb(team, job.layout, job.source, mb, scratch.source);
      Residual luma = coder.luma_4x4(team, scratch.pixels, false, scratch.levels[0].value);
      team.keep_pace();
      if (job.transform_8x8) {
        const Residual large = coder.luma_8x8(team, scratch.pixels, scratch.levels[1].value);
        state.transform_8x8 = large.coded_groups != 0 && (large.cost <= luma.cost || luma.coded_groups == 0);
        if (state.transform_8x8) luma = large;
      }
      const Residual chroma = coder.chroma(team, scratch.pixels, scratch.levels[state.transform_8x8].value);
      state.coded_groups = luma.coded_groups | chroma.coded_groups;
      cost = luma.cost + chroma.cost;
    }
    team.keep_pace();
    const bool is_fine = state.coded_groups != 0 && coder.qp < kFineQp;
    const int error = is_fine ? squared_error(team, scratch) : 0;
    Commit commit =
        Commit::reconstruct(team, coder, state, cost, false, scratch.levels[state.transform_8x8].value, scratch.pixels);
    if (is_fine && !commit.state.intra() && squared_error(team, scratch) >= error) {
      write_lanes(team, predict_inter(team, job, mb, job.work.motion[index]), scratch.pixels);
      commit.state = uncoded();
    }
    commit.write(team, job, mb, scratch.pixels);
  }
};

}  // namespace warpenc::h264
