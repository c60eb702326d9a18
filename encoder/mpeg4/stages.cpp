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

Workspace make_workspace(runtime::Device& device, const Layout& layout) {
  const size_t mbs = layout.mb_count();
  return {{device.allocate<Found>(mbs), device.allocate<Found>(mbs)},
          device.allocate<Motion>(mbs),
          device.allocate<Motion>(mbs),
          device.allocate<Options>(mbs),
          device.allocate<Choice>(mbs),
          device.allocate<uint8_t>(mbs),
          device.allocate<uint8_t>(size_t{kLanes} * layout.mb_height),
          device.allocate<Facts>(1)};
}

}  // namespace

Stages::Stages(runtime::Device& device, runtime::Stream& stream, const Layout& /*layout*/, int /*slices*/)
    : device_(device), stream_(stream) {}

// A parallel pass reads the motion of the pass before, and writes its own beside it.
template <class Kernel>
void Stages::run_pass(std::span<VopJob> jobs) {
  for (VopJob& job : jobs) std::swap(job.work.motion, job.work.estimate);
  stream_.launch<Kernel>(jobs);
}

template <class Kernel>
void Stages::repeat(std::span<VopJob> jobs, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    for (VopJob& job : jobs) job.first_pass = pass == 0;
    run_pass<Kernel>(jobs);
  }
}

void Stages::code(std::span<VopJob> jobs, bool predicted_from, const std::function<void()>& reconstructed) {
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i == workspaces_.size()) workspaces_.push_back(make_workspace(device_, jobs[i].layout));
    Choice* const chosen = std::exchange(jobs[i].work, workspaces_[i]).chosen;
    if (chosen != nullptr) jobs[i].work.chosen = chosen;
  }
  const VopJob& first = jobs[0];
  const bool decides = first.type != PictureType::kI && !first.blank;
  if (decides) repeat<Search>(jobs, first.effort.search_passes);
  stream_.launch<Prepare>(jobs);
  for (int pass = 0; decides && pass < first.effort.thorough_passes; ++pass) {
    run_pass<Propose>(jobs);
    stream_.launch<Measure>(jobs);
    repeat<Settle>(jobs, first.effort.settle_passes);
  }
  if (first.steered) repeat<Steer>(jobs, 2);
  stream_.launch<Code>(jobs);
  if (predicted_from) {
    stream_.launch<Pad>(first);
    const InterpolateJob job{first.layout, first.picture, first.planes};
    first.quarter_sample ? stream_.launch<Interpolate>(job) : stream_.launch<InterpolateLinearly>(job);
  }
  reconstructed();
}

}  // namespace warpenc::mpeg4
