// Takes the place of all decisions in a blank picture: every macroblock is skipped, unless it must be intra.
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// Where no vector is other than zero, skip and direct prediction give zero too.
struct Blank : MbKernel {
  static constexpr const char* kName = "blank";
  using Scratch = NoScratch;

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    start_records(team, job, index);
    const bool intra = job.type == SliceType::kI || job.refreshed.has(place_of(job.layout, index).x);
    team.each(8, [&](int i) {
      job.work.motion[index].mv[i >> 2][i & 3] = !intra && i >> 2 < job.lists() ? Mv::of(0, 0) : Mv::unused();
      if (i == 0) job.work.plans[index] = intra ? kPlanIntra16x16 : kPlanUncoded;
    });
  }
};

}  // namespace warpenc::h264
