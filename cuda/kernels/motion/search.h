// The first motion search on the reconstruction: one vector for each macroblock and list, into the nearest reference.
// It starts from what the neighbours have, so repeating it makes the field smooth.
#pragma once

#include "cuda/kernels/motion/block_matching.h"

namespace warpenc {

template <class CodecJob>
struct SearchKernel {
  static constexpr const char* kName = "search";
  using Job = CodecJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& job) { return job.layout.mb_count() * job.lists(); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const int list = index >= job.layout.mb_count();
    const MbPlace mb = place_of(job.layout, index - list * job.layout.mb_count());
    if (!is_searched(job, mb.index)) {
      return team.each(4, [&](int quadrant) { job.work.motion[mb.index].mv[list][quadrant] = Mv::of(0, 0); });
    }
    const auto matcher = BlockMatcher<Job>::of(team, job, mb);
    const auto around = [&](int dx, int dy) {
      const int at = mb_at(job.layout, clamp(mb.x + dx, 0, job.layout.mb_width - 1),
                           clamp(mb.y + dy, 0, job.layout.mb_height - 1));
      if (!job.first_pass) return job.work.estimate[at].mv[list][0];
      const Mv seed = job.seeds[list][at];
      return matcher.vector(2 * seed.x(), 2 * seed.y(), 0);
    };
    const Mv predictor = median(around(-1, 0), around(0, -1), around(1, -1));
    auto best = matcher.best_of(team, list, job.effort.search_trials, predictor,
                                16 * job.effort.trial_threshold * matcher.lambda, [&](int i) {
                                  const Mv mv = around((i == 5) - (i == 4), (i == 7) - (i == 6));
                                  const Mv whole = matcher.vector((mv.x() + 2) & ~3, (mv.y() + 2) & ~3, 0);
                                  return i == 0 ? predictor : i == 2 ? Mv::of(0, 0) : i == 3 ? whole : mv;
                                });
    const int threshold = 16 * job.effort.search_threshold * matcher.lambda;
    // A later pass has been all round its own vector before.
    const Mv refined = job.first_pass ? Mv::unused() : around(0, 0);
    if (team.ballot([&](int lane) { return best[lane].cost >= threshold && best[lane].mv != refined; }) != 0)
      matcher.refine(team, list, kWhole, job.first_pass ? job.effort.first_step : finest_step(job), best);
    team.each(4, [&](int quadrant) {
      Motion& motion = job.work.motion[mb.index];
      motion.mv[list][quadrant] = best[quadrant].mv;
      if (job.lists() == 1) motion.mv[1][quadrant] = Mv::unused();
      if (quadrant == 0) job.work.found[list][mb.index] = {best[0].mv, best[0].cost - matcher.rate_of(best[0])};
    });
  }
};

}  // namespace warpenc
