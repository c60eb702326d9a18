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
#include "cuda/kernels/h264/quick_decide.h"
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
          device.allocate<Shortlist>(kPurposes),
          device.allocate<uint32_t>(mbs),
          device.allocate<uint8_t>(mbs),
          device.allocate<uint8_t>(round_up(layout.mb_count(), 16)),
          device.allocate<uint32_t>(1 + mbs),
          device.allocate<MbState>(mbs),
          device.allocate<IntraModes>(mbs),
          device.allocate<uint8_t>(mbs),
          device.allocate<MbEdges>(mbs),
          nullptr};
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

Stages::Stages(runtime::Device& device, runtime::Stream& stream, const Layout& layout, int slices)
    : device_(device),
      stream_(stream),
      host_order_(diagonal_order(layout, slices)),
      order_(device.allocate<uint32_t>(host_order_.size())),
      // Half as many again as the longest diagonal. More would only take room from other kernels.
      workers_(1 + 3 * std::min(layout.mb_height, slices * divide_up(layout.mb_width, 2)) / 2) {
  stream_.upload(order_, host_order_.data(), host_order_.size() * sizeof *order_);
}

void Stages::equip(FrameJob& job, size_t place) {
  static constexpr Wavefront::Control kAtRest;
  const Layout& layout = job.layout;
  const auto make_picture = [&] { return device_.allocate<uint8_t>(layout.picture_bytes()) + layout.origin(); };
  if (place == places_.size()) {
    const size_t slots = size_t{Wavefront::kSlots} * layout.mb_count();
    const Wavefront wavefront{order_, device_.allocate<Wavefront::Control>(1), device_.allocate<uint64_t>(slots), 0,
                              workers_};
    stream_.upload(wavefront.control, &kAtRest, sizeof kAtRest);
    stream_.clear(wavefront.mail, slots * sizeof *wavefront.mail);
    places_.push_back({make_workspace(device_, layout), wavefront, nullptr});
    stream_.clear(places_.back().work.shortlists, kPurposes * sizeof(Shortlist));
  }
  Place& own = places_[place];
  if (job.deblock && job.planes != nullptr && own.work.half_filtered == nullptr)
    own.work.half_filtered = make_picture();
  if (job.picture == nullptr && own.picture == nullptr) own.picture = make_picture();
  job.work = own.work;
  job.wavefront = own.wavefront;
  if (job.picture == nullptr) job.picture = own.picture;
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

template <class Kernel>
void Stages::run_listed(std::span<const FrameJob> jobs) {
  stream_.launch<ListWork<Kernel>>(jobs);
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
      stream_.launch<ListWork<Decide>>(jobs);
      run_pass<Decide>(jobs);
    }
    if (pass == 0 && effort.intra_margin > 0) run_listed<ProbeIntra>(jobs);
    for (FrameJob& job : jobs) std::swap(job.work.motion, job.work.estimate);
    effort.settle_ahead ? run_wavefront<SettleAhead>(jobs) : run_wavefront<Settle>(jobs);
  }
}

void Stages::decide_and_reconstruct(std::span<FrameJob> jobs) {
  const FrameJob& first = jobs[0];
  const bool inter = first.type != SliceType::kI;
  if (first.blank) {
    stream_.launch<Blank>(jobs);
  } else if (inter) {
    choose_motion(jobs);
  } else {
    stream_.launch<ProbeIntra>(jobs);
  }
  if (inter) run_listed<CodeInter>(jobs);
  // A wave of intra refresh is one chain, so ordering it gains nothing.
  if (inter && first.refreshed.end == 0) {
    if (first.blank || first.effort.intra_margin == 0) return;
    stream_.launch<OrderIntra>(jobs);
    for (FrameJob& job : jobs) job.wavefront.order = job.work.intra_order;
  }
  for (FrameJob& job : jobs) job.wavefront.workers *= 2;  // Intra macroblocks of neighbouring diagonals overlap.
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
  if (!predicted_from) return;
  std::vector<Interpolate::Job> pictures;
  for (const FrameJob& job : jobs) pictures.push_back({job.layout, job.picture, job.planes});
  stream_.launch<Interpolate>(pictures);
}

void Stages::code(std::span<FrameJob> jobs, bool predicted_from, const std::function<void()>& reconstructed) {
  for (size_t i = 0; i < jobs.size(); ++i) equip(jobs[i], i);
  decide_and_reconstruct(jobs);
  if (jobs[0].planes != nullptr) finish_pictures(jobs, predicted_from);
  reconstructed();
  stream_.launch<Pack>(jobs);
}

}  // namespace warpenc::h264
