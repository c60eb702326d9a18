// Codes the intra macroblocks from their true neighbours. Each waits only for neighbours that are intra too.
// As the last kernel that every picture runs before packing, it also starts the picture's record.
#pragma once

#include "cuda/kernels/h264/commit.h"
#include "cuda/kernels/h264/intra_coder.h"

namespace warpenc::h264 {

struct CodeIntra : MbKernel {
  static constexpr const char* kName = "code intra";
  static constexpr bool kWavefront = true;
  using Scratch = IntraScratch;

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    if (index == 0) team.once([&] { store(job.records, PictureRecord{0, *job.qp_sum, {}}); });
    const int types = job.work.plans[index] & kPlanAnyIntra;
    if (types == 0) return;
    const MbPlace mb = place_of(job.layout, index);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    team.wait(job.wavefront, [&](int lane) {
      const int neighbour = earlier_neighbour(job.layout, mb, lane);
      return neighbour >= 0 && (job.work.plans[neighbour] & kPlanAnyIntra) != 0 ? neighbour : -1;
    });
    const IntraCoder coder = IntraCoder::of(team, job, scratch, mb, job.work.unfiltered, job.work.states);
    const int mode = (types & kPlanIntra16x16) != 0 ? coder.choose_16x16(team).mode : 0;
    const IntraResult result = coder.code(team, types, mode, kHugeCost - 1);
    IntraCoding& coding = scratch.codings[result.coding];
    if (result.state.type != MbType::kIntra16x16) copy_words(team, job.work.intra_modes[index], coding.modes);
    commit(team, coder.coder, mb, result.state, result.cost, result.out_of_range, coding.levels.value, coding.pixels);
    team.publish(job.wavefront, index);
  }
};

}  // namespace warpenc::h264
