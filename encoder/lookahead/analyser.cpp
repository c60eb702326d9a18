#include "encoder/lookahead/analyser.h"

#include <cstdlib>
#include <utility>

#include "cuda/kernels/lookahead/preview.h"
#include "encoder/lookahead/fade.h"

namespace warpenc {

Analyser::Analyser(runtime::Queue& queue, Monitor& monitor, const Layout& layout, int rounds)
    : queue_(queue),
      layout_(layout),
      rounds_(rounds),
      brightened_(queue.device().allocate<uint8_t>(pyramid_level(layout, kPyramidLevels).start)),
      totals_(queue.device().allocate<uint64_t>(kMaxResults)),
      host_totals_(queue.device().allocate<uint64_t>(kMaxResults, runtime::Memory::kPinned)),
      reader_(queue, monitor) {}

void Analyser::prepare(std::span<const SourcePtr> frames) {
  if (frames.empty()) return;
  queue_.start_after(frames.back()->ingested);
  for (const SourcePtr& frame : frames) frame->add_pyramid(queue_.device(), layout_);
  if (layout_.depth > 8) {
    std::vector<Preview::Job> jobs;
    for (const SourcePtr& frame : frames) jobs.push_back({layout_, frame->picture, frame->preview});
    queue_.launch<Preview>(jobs);
  }
  for (int level = 0; level < kPyramidLevels; ++level) {
    const PyramidLevel larger = pyramid_level(layout_, level - 1);
    std::vector<Downscale::Job> jobs;
    for (const SourcePtr& frame : frames) {
      jobs.push_back(level == 0 ? Downscale::Job{frame->preview, layout_.pitch, 16 * layout_.mb_width,
                                                 16 * layout_.mb_height, pyramid_level(layout_, 0), frame->pyramid}
                                : Downscale::Job{frame->pyramid + larger.offset(0, 0), larger.pitch, 8 * larger.columns,
                                                 8 * larger.rows, pyramid_level(layout_, level), frame->pyramid});
    }
    queue_.launch<Downscale>(jobs);
  }
  std::vector<Survey::Job> jobs;
  for (const SourcePtr& frame : frames) {
    frame->ingested = nullptr;
    jobs.push_back({layout_, pyramid_level(layout_, 0), frame->preview, frame->pyramid, frame->intra_costs,
                    frame->fine_costs, frame->energies, frame->importance});
  }
  queue_.launch<Survey>(jobs);
}

void Analyser::search(SourceFrame& frame, const SourceFrame& reference) {
  if (frame.field_to(reference.index) != nullptr) return;
  search(frame, reference, frame.add_field(queue_.device(), layout_, reference.index));
}

void Analyser::search(const SourceFrame& frame, const SourceFrame& reference, const CoarseField& field) {
  searches_.push_back({frame.pyramid,
                       reference.pyramid,
                       {},
                       {},
                       field,
                       rounds_,
                       std::abs(frame.index - reference.index) > 4 ? 32 : 16});
}

void Analyser::add_reference(FrameCost::Job& job, SourceFrame& frame, const SourceFrame& reference) {
  search(frame, reference);
  job.references[job.lists] = reference.pyramid;
  job.fields[job.lists++] = *frame.field_to(reference.index);
}

int Analyser::cost(SourceFrame& frame, const SourceFrame* past) {
  FrameCost::Job& job = costs_.emplace_back();
  job.level = pyramid_level(layout_, 0);
  job.current = frame.pyramid;
  job.intra_costs = frame.intra_costs;
  job.total = totals_ + results_;
  if (past != nullptr) add_reference(job, frame, *past);
  return results_++;
}

int Analyser::bi_cost(SourceFrame& frame, const SourceFrame& past, const SourceFrame& future, int future_weight,
                      bool kept) {
  const int number = cost(frame, &past);
  FrameCost::Job& job = costs_.back();
  add_reference(job, frame, future);
  job.bi_weight = future_weight;
  job.bi_costs = kept ? frame.bi_costs : nullptr;
  return number;
}

int Analyser::brightness(const SourceFrame& frame, const SourceFrame& reference) {
  brightnesses_.push_back(
      brightness_job(layout_, frame, reference, reinterpret_cast<BrightnessSums*>(totals_ + results_)));
  return std::exchange(results_, results_ + BrightnessSums::kCount);
}

void Analyser::search_through_fade(SourceFrame& frame, const SourceFrame& reference, int scale, int offset) {
  queue_.launch<Brighten>(
      Brighten::Job{reference.pyramid, brightened_, pyramid_level(layout_, kPyramidLevels).start, scale, offset});
  if (const CoarseField* field = frame.field_to(reference.index)) {
    search(frame, reference, *field);
  } else {
    search(frame, reference);
  }
  searches_.back().reference = brightened_;
  frame.gain = scale;
  launch();
}

void Analyser::launch() {
  for (int level = kPyramidLevels - 1; level >= 0; --level) {
    for (CoarseSearch::Job& job : searches_) {
      job.level = pyramid_level(layout_, level);
      job.parent = level + 1 < kPyramidLevels ? pyramid_level(layout_, level + 1) : PyramidLevel{};
      // Large areas are followed for 256 samples either way, or 512 from afar, and areas of 64 by 64 for 64.
      if (level < kPyramidLevels - 1) job.range = level == kPyramidLevels - 2 ? 8 : 0;
    }
    if (level >= kPyramidLevels - 2) queue_.launch<WideSearch>(searches_);
    queue_.launch<CoarseSearch>(searches_);
  }
  searches_.clear();
  if (results_ == 0) return;
  launched_results_ = std::exchange(results_, 0);
  queue_.clear(totals_, launched_results_ * sizeof *totals_);
  queue_.launch<FrameCost>(std::exchange(costs_, {}));
  queue_.launch<Brightness>(std::exchange(brightnesses_, {}));
  reader_.read(host_totals_, totals_, launched_results_ * sizeof *totals_);
}

Task<std::vector<int64_t>> Analyser::wait() {
  co_await reader_.all_read();
  co_return std::vector<int64_t>(host_totals_, host_totals_ + launched_results_);
}

}  // namespace warpenc
