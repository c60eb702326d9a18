#include "encoder/mpeg4/stages.h"

#include <utility>

#include "cuda/kernels/motion/interpolate.h"
#include "cuda/kernels/mpeg4/code.h"
#include "cuda/kernels/mpeg4/pad.h"
#include "cuda/kernels/mpeg4/prepare.h"
#include "cuda/kernels/mpeg4/propose.h"
#include "cuda/kernels/mpeg4/settle.h"
#include "cuda/kernels/mpeg4/steer.h"

namespace warpenc::mpeg4 {
namespace {

Workspace lay_out(runtime::Cutter& cutter, const Layout& layout) {
  const size_t mbs = layout.mb_count();
  return {{cutter.cut<Found>(mbs), cutter.cut<Found>(mbs)},
          cutter.cut<Motion>(mbs),
          cutter.cut<Motion>(mbs),
          cutter.cut<Options>(mbs),
          cutter.cut<Choice>(mbs),
          cutter.cut<uint8_t>(mbs),
          cutter.cut<uint8_t>(size_t{kLanes} * layout.mb_height),
          cutter.cut<Facts>(1)};
}

// A parallel pass reads the motion of the pass before, and writes its own beside it.
template <class Kernel>
void run_pass(VopJob& job, runtime::Work& work) {
  std::swap(job.work.motion, job.work.estimate);
  work.launch<Kernel>(job);
}

template <class Kernel>
void repeat(VopJob& job, int passes, runtime::Work& work) {
  for (int pass = 0; pass < passes; ++pass) {
    job.first_pass = pass == 0;
    run_pass<Kernel>(job, work);
  }
}

}  // namespace

size_t Stages::bytes() const {
  return runtime::Cutter::bytes_for([&](runtime::Cutter& cutter) { lay_out(cutter, layout_); });
}

void Stages::code(VopJob& job, runtime::Work& work) const {
  Choice* const chosen = job.work.chosen;
  work.hold(device_.borrow_arrays([&](runtime::Cutter& cutter) { job.work = lay_out(cutter, layout_); }));
  if (chosen != nullptr) job.work.chosen = chosen;

  const bool decides = job.type != PictureType::kI && !job.blank;
  if (decides) repeat<Search>(job, job.effort.search_passes, work);
  work.launch<Prepare>(job);
  for (int pass = 0; decides && pass < job.effort.thorough_passes; ++pass) {
    run_pass<Propose>(job, work);
    work.launch<Measure>(job);
    repeat<Settle>(job, job.effort.settle_passes, work);
  }
  if (job.steered) repeat<Steer>(job, 2, work);
  work.launch<Code>(job);
}

void Stages::finish(const VopJob& job, bool predicted_from, runtime::Work& work) {
  if (!predicted_from) return;
  work.launch<Pad>(job);
  const InterpolateJob planes{job.layout, job.picture, job.planes};
  job.quarter_sample ? work.launch<Interpolate>(planes) : work.launch<InterpolateLinearly>(planes);
}

}  // namespace warpenc::mpeg4
