// What a lossless picture has in place of ProbeIntra, CodeInter and CodeIntra. The decisions only save bits: whatever
// they chose, all that differs from the prediction is sent.
#pragma once

#include "cuda/kernels/h264/bypass_intra.h"
#include "cuda/kernels/h264/cabac_load.h"
#include "cuda/kernels/h264/commit.h"
#include "cuda/kernels/h264/inter_prediction.h"

namespace warpenc::h264 {

struct ProbeLossless : MbKernel, ForEachDepth {
  static constexpr const char* kName = "probe intra";
  static constexpr int kOccupancy = 24;
  using Scratch = BypassScratch;

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const CostModel& model = job.model;
    const bool inter = job.type != SliceType::kI;
    if (!inter) start_records(team, job, index);
    Survivors& survivors = job.work.survivors[index];
    const int rival = inter ? survivors.best_cost / model.lambda : kHugeCost;
    if (rival <= model.intra_in_inter) return;

    const MbPlace mb = place_of(job.layout, index);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    const int types = job.transform_8x8 ? kPlanAnyIntra : kPlanAnyIntra & ~kPlanIntra8x8;
    const BypassChoice best = BypassIntra::of(team, job, scratch, mb).choose(team, types, rival);
    team.once([&] {
      survivors.intra_cost = model.lambda * (best.bits + model.intra_in_inter);
      survivors.intra_types = plan_of(best.state.type);
      if (!inter) job.work.plans[index] = plan_of(best.state.type);
    });
  }
};

struct CodeLossless : MbKernel, ForEachDepth {
  static constexpr const char* kName = "code lossless";
  static constexpr int kOccupancy = 24;
  struct Scratch {
    BypassScratch intra;
    Coefficients levels;
  };

  static WARPENC_FN bool fits(auto& team, const Job& job, const MbPlace& mb, const Commit& coded) {
    if (coded.record.bytes() > max_level_bytes(kDepth, true)) return false;
    if (!job.cabac) return !passes_bit_limit(team, job, coded.state, coded.record.levels);
    const int header = coded.state.intra() ? kIntraHeaderBits : kInterHeaderBits * job.lists() / 2;
    const bool starts_slice = neighbour_at(job, mb, -1, false) < 0 && neighbour_at(job, mb, 0, true) < 0;
    const CabacLoad load = cabac_load(team, coded.record, starts_slice);
    // A picture with more than four bins to three bits is padded (clause 7.4.2.10), and then I_PCM is the smaller. At 8
    // bits, the quieter macroblocks mostly make up for one with so many.
    return header + load.bits <= kMaxMbBits && (kDepth == 8 || 3 * load.bins <= 4 * kMaxMbBits);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const MbPixels& source = scratch.intra.source;
    load_mb(team, job.layout, job.source, mb, scratch.intra.source);
    BypassChoice choice{{MbType::kInter16x16, false, 0, 0, 0}, 0, 0};
    if (const int types = job.work.plans[index] & kPlanAnyIntra; types != 0) {
      choice = BypassIntra::of(team, job, scratch.intra, mb).choose(team, types, kHugeCost);
      if (choice.state.type <= MbType::kIntra8x8)
        copy_words(team, job.work.intra_modes[index], scratch.intra.trials[choice.trial].modes);
    } else {
      write_lanes(team, predict_inter(team, job, mb, job.work.motion[index]), scratch.intra.trials[0].prediction);
    }
    MbState state = choice.state;
    state.coded_groups =
        bypass_levels(team, state, source, scratch.intra.trials[choice.trial].prediction, scratch.levels);
    const Commit coded{state, LevelRecord::of(team, scratch.levels.value, state.coded_groups)};
    team.once([&] { job.work.sent_qps[index] = 0; });
    (fits(team, job, mb, coded) ? coded : Commit::pcm()).write(team, job, mb, source);
  }
};

}  // namespace warpenc::h264
