// What a lossless picture has in place of ProbeIntra, CodeInter and CodeIntra. The decisions only save bits: whatever
// they chose, all that differs from the prediction is sent.
#pragma once

#include "cuda/kernels/h264/bypass_intra.h"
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

  // Camera noise comes near the limit on a macroblock's bits, and I_PCM would nearly double its size. So this bound is
  // closer than that for lossy levels. It leaves room for contexts that have adapted to a flat area.
  static WARPENC_FN int cabac_bits_at_most(const int16_t* levels) {
    constexpr int kLongestPrefix = 14;
    int sixteenths = 4 * 16;
    WARPENC_NO_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int level = magnitude(levels[i]);
      sixteenths += level == 0                ? 28
                    : level <= kLongestPrefix ? 60 + 5 * log2_q4(level) / 4
                                              : 136 + 32 * highest_bit(level - kLongestPrefix);
    }
    return sixteenths / 16;
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const MbPixels& source = scratch.intra.source;
    load_mb(team, job.layout, job.source, mb, scratch.intra.source);
    BypassChoice choice{{MbType::kInter16x16, job.model.bypass_8x8 && job.transform_8x8, 0, 0, 0}, 0, 0};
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
    if (!state.intra() && (state.coded_groups & kLumaGroups) == 0) state.transform_8x8 = false;
    const Commit coded{state, LevelRecord::of(team, scratch.levels.value, state.coded_groups)};
    const bool fits = coded.record.bytes() <= kMaxLevelBytes &&
                      !passes_bit_limit(team, job, state, scratch.levels.value,
                                        [](const int16_t* levels) { return cabac_bits_at_most(levels); });
    team.once([&] { job.work.sent_qps[index] = 0; });
    (fits ? coded : Commit::pcm()).write(team, job, mb, source);
  }
};

}  // namespace warpenc::h264
