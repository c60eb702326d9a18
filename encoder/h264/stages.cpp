#include "encoder/h264/stages.h"

#include <algorithm>
#include <utility>

#include "cuda/kernels/h264/blank.h"
#include "cuda/kernels/h264/code_inter.h"
#include "cuda/kernels/h264/code_intra.h"
#include "cuda/kernels/h264/deblock.h"
#include "cuda/kernels/h264/decide.h"
#include "cuda/kernels/h264/edge_strength.h"
#include "cuda/kernels/h264/matching.h"
#include "cuda/kernels/h264/pack.h"
#include "cuda/kernels/h264/probe_intra.h"
#include "cuda/kernels/h264/settle.h"
#include "cuda/kernels/motion/interpolate.h"

namespace warpenc::h264 {
namespace {

Workspace make_workspace(runtime::Device& device, const Layout& layout) {
  const size_t mbs = layout.mb_count();
  return {{device.allocate<Found>(mbs), device.allocate<Found>(mbs)},
          device.allocate<Motion>(mbs),
          device.allocate<Motion>(mbs),
          device.allocate<Survivors>(mbs),
          device.allocate<uint8_t>(mbs),
          device.allocate<uint8_t>(round_up(layout.mb_count(), 16)),
          device.allocate<uint32_t>(1 + mbs),
          device.allocate<MbState>(mbs),
          device.allocate<IntraModes>(mbs),
          device.allocate<Coefficients>(mbs),
          device.allocate<uint8_t>(mbs),
          device.allocate<MbEdges>(mbs),
          device.allocate<uint8_t>(layout.picture_bytes()) + layout.origin(),
          device.allocate<uint8_t>(layout.picture_bytes()) + layout.origin()};
}

// A macroblock needs its top right neighbour, so a diagonal steps two to the left for each row.
// The slices go side by side.
std::vector<uint32_t> diagonal_order(const Layout& layout, int slices) {
  std::vector<uint32_t> order{static_cast<uint32_t>(layout.mb_count())};
  for (int diagonal = 0; diagonal < layout.mb_width + 2 * layout.mb_height; ++diagonal) {
    for (int y = 0; y < layout.mb_height; ++y) {
      const int top = first_row_of_slice(y * slices / layout.mb_height, slices, layout.mb_height);
      if (const int mb = mb_at(layout, diagonal - 2 * (y - top), y); mb >= 0) order.push_back(mb);
    }
  }
  return order;
}

}  // namespace

Stages::Stages(runtime::Device& device, runtime::Stream& stream, const Layout& layout, int slices, int batch)
    : stream_(stream) {
  static constexpr Wavefront::Control kAtRest;
  const std::vector<uint32_t> host_order = diagonal_order(layout, slices);
  auto* order = device.allocate<uint32_t>(host_order.size());
  stream_.upload(order, host_order.data(), host_order.size() * sizeof *order);
  // Half as many again as the longest diagonal. More would only take room from other kernels.
  const int workers = 1 + 3 * std::min(layout.mb_height, slices * divide_up(layout.mb_width, 2)) / 2;
  for (int i = 0; i < batch; ++i) {
    workspaces_.push_back(make_workspace(device, layout));
    const size_t slots = host_order.size() * Wavefront::kSlots;
    const Wavefront& wavefront = wavefronts_.emplace_back(
        Wavefront{order, device.allocate<Wavefront::Control>(1), device.allocate<uint64_t>(slots), 0, workers});
    stream_.upload(wavefront.control, &kAtRest, sizeof kAtRest);
    stream_.clear(wavefront.mail, slots * sizeof *wavefront.mail);
  }
  stream_.finish();
}

// A parallel pass reads the motion of the pass before, and writes its own beside it.
template <class Kernel>
void Stages::run_pass(std::span<FrameJob> jobs) {
  for (FrameJob& job : jobs) std::swap(job.work.motion, job.work.estimate);
  stream_.launch<Kernel>(jobs);
}

template <class Kernel>
void Stages::run_wavefront(std::span<FrameJob> jobs) {
  ++stamp_;
  for (FrameJob& job : jobs) job.wavefront.stamp = stamp_;
  stream_.launch<Kernel>(jobs);
}

void Stages::choose_motion(std::span<FrameJob> jobs) {
  const Effort& effort = jobs[0].effort;
  for (int pass = 0; pass < effort.search_passes; ++pass) {
    for (FrameJob& job : jobs) job.first_pass = pass == 0;
    run_pass<Search>(jobs);
  }
  const int passes = effort.quick_passes + effort.thorough_passes;
  for (int pass = 0; pass < passes; ++pass) {
    for (FrameJob& job : jobs) {
      job.first_pass = pass == 0;
      job.last_pass = pass + 1 == passes;
      job.settled = pass > 0;
    }
    pass < effort.quick_passes ? run_pass<QuickDecide>(jobs) : run_pass<Decide>(jobs);
    if (pass == 0 && effort.deepen_threshold > 0) {
      for (FrameJob& job : jobs) job.first_pass = false;
      run_pass<Decide>(jobs);
    }
    if (pass == 0 && effort.intra_margin > 0) stream_.launch<ProbeIntra>(jobs);
    for (FrameJob& job : jobs) std::swap(job.work.motion, job.work.estimate);
    run_wavefront<Settle>(jobs);
  }
}

void Stages::decide_and_reconstruct(std::span<FrameJob> jobs) {
  for (size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].work = workspaces_[i];
    jobs[i].wavefront = wavefronts_[i];
  }
  const FrameJob& first = jobs[0];
  const bool inter = first.type != SliceType::kI;
  if (first.blank) {
    stream_.launch<Blank>(jobs);
  } else if (inter) {
    choose_motion(jobs);
  } else {
    stream_.launch<ProbeIntra>(jobs);
  }
  if (inter) stream_.launch<CodeInter>(jobs);
  // A wave of intra refresh is one chain, so ordering it gains nothing.
  if (inter && first.refreshed.end == 0) {
    if (first.blank || first.effort.intra_margin == 0) return;
    stream_.launch<OrderIntra>(jobs);
    for (FrameJob& job : jobs) {
      job.wavefront.order = job.work.intra_order;
      job.wavefront.workers *= 2;
    }
  }
  run_wavefront<CodeIntra>(jobs);
}

void Stages::finish_pictures(std::span<const FrameJob> jobs, bool predicted_from) {
  const bool deblock = jobs[0].deblock;
  stream_.launch<EdgeStrength>(jobs);
  if (deblock) {
    stream_.launch<InheritQp>(jobs);
    stream_.launch<DeblockStrips>(jobs);
    stream_.launch<DeblockColumns>(jobs);
  }
  if (deblock && !predicted_from) return;
  std::vector<Interpolate::Job> pictures;
  for (const FrameJob& job : jobs)
    pictures.push_back({job.layout, deblock ? job.picture : job.work.unfiltered, job.picture});
  stream_.launch<Interpolate>(pictures);
}

void Stages::code(std::span<FrameJob> jobs, bool predicted_from, const std::function<void()>& reconstructed) {
  decide_and_reconstruct(jobs);
  if (jobs[0].picture != nullptr) finish_pictures(jobs, predicted_from);
  reconstructed();
  stream_.launch<Pack>(jobs);
}

}  // namespace warpenc::h264
