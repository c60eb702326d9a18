#include "encoder/lookahead/prefilter.h"

#include <algorithm>

#include "cuda/kernels/motion/interpolate.h"
#include "encoder/frames/buffers.h"

namespace warpenc {

size_t Prefilter::bytes(const Config& config, const Layout& layout) {
  const size_t field = runtime::Cutter::bytes_for([&](runtime::Cutter& cutter) { cut_field(cutter, layout); });
  return size_t{2} * reach(config) * (Strips::bytes_for(layout) + field);
}

Prefilter::Neighbour Prefilter::make_neighbour() {
  Neighbour made{queue_.device().borrow(Strips::bytes_for(layout_)), nullptr};
  made.arrays =
      queue_.device().borrow_arrays([&](runtime::Cutter& cutter) { made.field = cut_field(cutter, layout_); });
  return made;
}

// An anchor is filtered where B-frames lean on it, and an I-frame where anything does. Filtering B-frames gains
// nothing.
void Prefilter::filter(Group& group, int qp_q8) {
  const int place = group.length();
  const bool predicted = group.type == AnchorType::kP;
  if (predicted ? place == 1 : group.following.empty()) return;
  // Across a fade, a neighbour would pull the brightness with it.
  int before = 0;
  int after = 0;
  while (predicted && before < std::min(place, reach(config_)) && !group.at(place - before).fades) ++before;
  while (after < std::ssize(group.following) && !group.at(place + after + 1).fades) ++after;
  if (before + after == 0) return;

  const Tuning& tuning = config_.tuning;
  const SourceFrame& frame = *group.frames[place];
  FilterJob job{};
  job.layout = layout_;
  job.source = frame.picture;
  job.qps = frame.qps;
  job.effort.search_rounds = 2;
  job.lambda_share_q8 = tuning.filter_lambda;
  job.ref_count[0] = before;
  job.ref_count[1] = after;
  // Differences count against the square of the step of a block that nothing leans on.
  const int64_t step = step_q8(std::clamp(qp_q8 >> 8, kMinQp, kMaxQp));
  const int64_t tolerated = step * tuning.filter_slope / 64 + 16 * tuning.filter_floor;
  const auto scale = [&](int64_t share) {
    return static_cast<int>(std::clamp<int64_t>((share << 26) / (tolerated * tolerated), 1, 16384));
  };
  job.strength = {tuning.filter_weight, tuning.filter_falloff, scale(64), scale(tuning.filter_sample_share),
                  tuning.filter_mean_share};

  std::shared_ptr<Neighbours> neighbours = neighbours_.lock();
  if (!neighbours) neighbours_ = neighbours = std::make_shared<Neighbours>();
  while (std::ssize(*neighbours) < before + after) neighbours->push_back(make_neighbour());
  std::vector<Interpolate::Job> interpolations;
  for (int list = 0; list < 2; ++list) {
    for (int ref = 0; ref < job.ref_count[list]; ++ref) {
      const SourceFrame& other = group.at(list == 0 ? place - 1 - ref : place + 1 + ref);
      const Neighbour& neighbour = (*neighbours)[interpolations.size()];
      interpolations.push_back({layout_, other.picture, neighbour.planes.get()});
      analyser_.search(frame, other, neighbour.field);
      job.refs[list][ref] = neighbour.planes.get();
      job.neighbour_seeds[list][ref] = neighbour.field.vectors;
    }
  }
  group.filtered = borrow_picture(queue_.device(), layout_);
  job.picture = group.filtered.get();
  analyser_.launch();
  queue_.launch<Interpolate>(interpolations);
  queue_.launch<TemporalFilter>(job);
  queue_.then([neighbours] {});  // They go back before the group's pictures take their memory.
  queue_.hold(group.filtered);
}

}  // namespace warpenc
