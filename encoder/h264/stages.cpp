#include "encoder/h264/stages.h"

#include <algorithm>
#include <utility>

#include "cuda/kernels/h264/blank.h"
#include "cuda/kernels/h264/code_inter.h"
#include "cuda/kernels/h264/code_intra.h"
#include "cuda/kernels/h264/code_lossless.h"
#include "cuda/kernels/h264/deblock.h"
#include "cuda/kernels/h264/decide.h"
#include "cuda/kernels/h264/edge_strength.h"
#include "cuda/kernels/h264/matching.h"
#include "cuda/kernels/h264/pack.h"
#include "cuda/kernels/h264/prepare_coding.h"
#include "cuda/kernels/h264/probe_intra.h"
#include "cuda/kernels/h264/quick_decide.h"
#include "cuda/kernels/h264/settle.h"
#include "cuda/kernels/h264/smooth_qp.h"
#include "cuda/kernels/motion/interpolate.h"
#include "encoder/frames/buffers.h"

namespace warpenc::h264 {
namespace {

size_t mail_slots(const Layout& layout) { return size_t{Wavefront::kSlots} * layout.mb_count(); }

void lay_out(runtime::Cutter& cutter, const Layout& layout, Workspace& work, Wavefront& wavefront) {
  const size_t mbs = layout.mb_count();
  work = {{cutter.cut<Found>(mbs), cutter.cut<Found>(mbs)},
          cutter.cut<Motion>(mbs),
          cutter.cut<Motion>(mbs),
          nullptr,
          cutter.cut<Shortlist>(kPurposes),
          cutter.cut<uint32_t>(mbs),
          cutter.cut<uint8_t>(mbs),
          cutter.cut<uint8_t>(round_up(layout.mb_count(), 16)),
          cutter.cut<uint32_t>(1 + mbs),
          cutter.cut<MbState>(mbs),
          cutter.cut<IntraModes>(mbs),
          cutter.cut<uint8_t>(mbs),
          cutter.cut<uint8_t>(mbs),
          cutter.cut<MbEdges>(mbs),
          nullptr};
  wavefront.control = cutter.cut<Wavefront::Control>(1);
  wavefront.mail = cutter.cut<uint64_t>(mail_slots(layout));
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

// Of bands that are about equal, and no longer than `most`. 0 where one is enough.
int even_band(const Layout& layout, int most) {
  const int diagonals = layout.mb_width + 2 * (layout.mb_height - 1);
  return most == 0 || diagonals <= most ? 0 : divide_up(diagonals, divide_up(diagonals, most));
}

// The bands go side by side.
std::vector<uint32_t> banded_order(const Layout& layout, int band) {
  std::vector<uint32_t> order{static_cast<uint32_t>(layout.mb_count())};
  for (int diagonal = 0; diagonal < band; ++diagonal) {
    for (int y = 0; y < layout.mb_height; ++y) {
      for (int x = (diagonal + 2 * y * (band - 1)) % band; x < layout.mb_width; x += band)
        order.push_back(mb_at(layout, x, y));
    }
  }
  return order;
}

const uint32_t* upload(runtime::Queue& queue, const std::vector<uint32_t>& order) {
  auto* copy = queue.device().allocate<uint32_t>(order.size());
  queue.upload(copy, std::as_bytes(std::span(order)));
  return copy;
}

// A parallel pass reads the motion of the pass before, and writes its own beside it.
template <class Kernel>
void run_pass(FrameJob& job, runtime::Work& work) {
  std::swap(job.work.motion, job.work.estimate);
  work.launch<Kernel>(job);
}

template <class Kernel>
void run_wavefront(FrameJob& job, runtime::Work& work) {
  ++job.wavefront.stamp;
  work.launch<Kernel>(job);
}

template <class Kernel>
void run_listed(const FrameJob& job, runtime::Work& work) {
  work.launch<ListWork<Kernel>>(job);
  work.launch<Kernel>(job);
}

void decide(int pass, FrameJob& job, runtime::Work& work) {
  const Effort& effort = job.effort;
  pass < effort.quick_passes ? run_pass<QuickDecide>(job, work) : run_pass<Decide>(job, work);
  if (pass == 0 && effort.deepen_threshold > 0) {
    job.first_pass = false;
    work.launch<ListWork<Decide>>(job);
    run_pass<Decide>(job, work);
  }
  if (pass == 0 && effort.intra_margin > 0) run_listed<ProbeIntra>(job, work);
}

void decide_lossless(int pass, FrameJob& job, runtime::Work& work) {
  run_pass<DecideLossless>(job, work);
  if (pass == 0) work.launch<ProbeLossless>(job);
}

void choose_motion(FrameJob& job, runtime::Work& work) {
  const Effort& effort = job.effort;
  for (int pass = 0; pass < effort.search_passes; ++pass) {
    job.first_pass = pass == 0;
    run_pass<Search>(job, work);
  }
  const int passes = effort.quick_passes + effort.thorough_passes;
  for (int pass = 0; pass < passes; ++pass) {
    job.first_pass = pass == 0;
    job.last_pass = pass + 1 == passes;
    job.settled = pass > 0;
    job.lossless ? decide_lossless(pass, job, work) : decide(pass, job, work);
    std::swap(job.work.motion, job.work.estimate);
    effort.settle_ahead ? run_wavefront<SettleAhead>(job, work) : run_wavefront<Settle>(job, work);
  }
}

void code_lossless(FrameJob& job, runtime::Work& work) {
  job.type == SliceType::kI ? work.launch<ProbeLossless>(job) : choose_motion(job, work);
  work.launch<CodeLossless>(job);
}

void code_intra(FrameJob& job, const uint32_t* order, int workers, runtime::Work& work) {
  job.wavefront.order = order;
  job.wavefront.workers = 2 * workers;  // Intra macroblocks of neighbouring diagonals overlap.
  run_wavefront<CodeIntra>(job, work);
}

}  // namespace

Stages::Stages(runtime::Queue& queue, const Layout& layout, const Config& config)
    : device_(queue.device()), layout_(layout), band_(even_band(layout, config.band)) {
  // Half as many workers again as can work at once. More would only take room from other kernels.
  const auto workers = [](int busy) { return 1 + 3 * busy / 2; };
  const int longest_diagonal = std::min(layout.mb_height, config.slices * divide_up(layout.mb_width, 2));
  sliced_ = whole_ = {upload(queue, diagonal_order(layout, config.slices)), workers(longest_diagonal)};
  if (config.most_slices > 0) whole_.order = upload(queue, diagonal_order(layout, 1));
  if (band_ > 0) banded_ = {upload(queue, banded_order(layout, band_)), workers(layout.mb_count() / band_)};
}

size_t Stages::bytes() const {
  FrameJob job{};
  return layout_.picture_bytes() + runtime::Cutter::bytes_for([&](runtime::Cutter& cutter) {
           lay_out(cutter, layout_, job.work, job.wavefront);
         });
}

void Stages::equip(FrameJob& job, runtime::Work& work) const {
  constexpr Wavefront::Control kAtRest;
  // In B-frames, a break in the chain of direct vectors costs 2 to 3% of the bits.
  job.band = job.type == SliceType::kP ? band_ : 0;
  const Walk& walk = job.band > 0 ? banded_ : whole_;
  Wavefront& wavefront = job.wavefront = {walk.order, nullptr, nullptr, 0, walk.workers};
  work.hold(device_.borrow_arrays([&](runtime::Cutter& cutter) { lay_out(cutter, layout_, job.work, wavefront); }));
  // The survivors are done with before the first record is written.
  static_assert(sizeof(Survivors) + alignof(Survivors) <= max_record_bytes(8, false));
  job.work.survivors = reinterpret_cast<Survivors*>(
      job.records + round_up(static_cast<int>(first_record_offset(layout_.mb_count())), alignof(Survivors)));
  if (job.picture == nullptr) {
    const runtime::Block picture = borrow_picture(device_, layout_);
    work.hold(picture);
    job.picture = picture.get();
  }
  const Fill::Job fills[] = {{wavefront.mail, mail_slots(layout_) * sizeof *wavefront.mail},
                             {&wavefront.control->ticket, sizeof kAtRest.ticket, kAtRest.ticket},
                             {&wavefront.control->patience, sizeof kAtRest.patience, kAtRest.patience},
                             {job.work.shortlists, kPurposes * sizeof(Shortlist)}};
  work.launch<Fill>(fills);
}

void Stages::code_inter_picture(FrameJob& job, runtime::Work& work) const {
  job.blank ? work.launch<Blank>(job) : choose_motion(job, work);
  const bool refreshes = job.refreshed.end > 0;
  const bool has_intra = refreshes || (!job.blank && job.effort.intra_margin > 0);
  // A wave of intra refresh is one chain, so ordering it gains nothing. Bands do not know where a chain began,
  // but their many workers find the few intra macroblocks as soon without a list.
  job.lists_intra = has_intra && !refreshes && job.band == 0;
  job.wavefront.order = whole_.order;
  work.launch<PrepareCoding>(job);
  work.launch<CodeInter>(job);
  if (!has_intra) return;
  code_intra(job, job.lists_intra ? job.work.intra_order : whole_.order, job.wavefront.workers, work);
}

void Stages::code_intra_picture(FrameJob& job, runtime::Work& work) const {
  job.blank ? work.launch<Blank>(job) : work.launch<ProbeIntra>(job);
  work.launch<SmoothQp>(job);
  code_intra(job, sliced_.order, sliced_.workers, work);
}

void Stages::code(FrameJob& job, runtime::Work& work) const {
  equip(job, work);
  if (job.lossless) {
    code_lossless(job, work);
  } else {
    job.type == SliceType::kI ? code_intra_picture(job, work) : code_inter_picture(job, work);
  }
  work.launch<Pack>(job);
}

void Stages::finish(FrameJob& job, bool predicted_from, runtime::Work& work) {
  work.launch<PrepareEdges>(job);
  if (job.deblock) {
    // The planes are larger than a picture, and are not written until it is deblocked.
    job.work.half_filtered = job.planes + job.layout.bytes_of(job.layout.origin());
    work.launch<DeblockStrips>(job);
    work.launch<DeblockColumns>(job);
  }
  if (predicted_from) work.launch<Interpolate>(Interpolate::Job{job.layout, job.picture, job.planes});
}

}  // namespace warpenc::h264
