// Runs the lookahead's kernels on source frames, many to a launch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cuda/kernels/lookahead/frame_costs.h"
#include "encoder/base/task.h"
#include "encoder/frames/source_frame.h"
#include "encoder/lookahead/reader.h"

namespace warpenc {

class Analyser {
 public:
  // A frame is searched in two others as a B-frame, in a third if it turns anchor, and in three more about a cut.
  // In a flat group, each shorter one that is tried adds another.
  static int max_fields(const Config& config) { return config.codec->flat_groups ? 9 : 6; }

  Analyser(runtime::Queue& queue, Monitor& monitor, const Layout& layout, int rounds);

  // Once for each frame, before anything else.
  void prepare(std::span<const SourcePtr> frames);

  // These only note what is wanted. A cost's number is its place in what the next wait() returns.
  void search(SourceFrame& frame, const SourceFrame& reference);
  void search(const SourceFrame& frame, const SourceFrame& reference, const CoarseField& field);
  int cost(SourceFrame& frame, const SourceFrame* past = nullptr);
  // With `kept`, it leaves the frame's bi_costs. Only one in a launch may.
  int bi_cost(SourceFrame& frame, const SourceFrame& past, const SourceFrame& future, int future_weight, bool kept);

  // The number of the first of BrightnessSums::kCount results. The frame must have been searched in the reference.
  int brightness(const SourceFrame& frame, const SourceFrame& reference);

  // Searches again, at once, in the reference with its brightness changed. Scale and offset are in 64ths.
  void search_through_fade(SourceFrame& frame, const SourceFrame& reference, int scale, int offset);

  void launch();
  Task<std::vector<int64_t>> wait();

 private:
  static constexpr size_t kMaxResults = 16 * (6 + BrightnessSums::kCount);

  void add_reference(FrameCost::Job& job, SourceFrame& frame, const SourceFrame& reference);

  runtime::Queue& queue_;
  Layout layout_;
  int rounds_;
  uint8_t* brightened_;  // A pyramid.
  uint64_t* totals_;
  uint64_t* host_totals_;
  Reader reader_;
  std::vector<CoarseSearch::Job> searches_;
  std::vector<FrameCost::Job> costs_;
  std::vector<Brightness::Job> brightnesses_;
  int results_ = 0;
  int launched_results_ = 0;
};

}  // namespace warpenc
