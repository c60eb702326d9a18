#include "encoder/lookahead/prefilter.h"

#include <algorithm>

#include "cuda/kernels/motion/interpolate.h"

namespace warpenc {

Prefilter::Prefilter(const Config& config, runtime::Device& device, runtime::Stream& stream, Analyser& analyser,
                     const Layout& layout, int in_flight)
    : config_(config),
      stream_(stream),
      analyser_(analyser),
      layout_(layout),
      pictures_(in_flight + 1,
                [&device, layout] { return device.allocate<uint8_t>(layout.picture_bytes()) + layout.origin(); }) {
  for (int i = 0; i < 2 * reach(config); ++i) {
    neighbours_.push_back({device.allocate<uint8_t>(Strips::of(layout).bytes()),
                           {device.allocate<Mv>(pyramid_level(layout, kPyramidLevels).first_block),
                            device.allocate<uint16_t>(layout.mb_count())}});
  }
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

  std::vector<Interpolate::Job> interpolations;
  for (int list = 0; list < 2; ++list) {
    for (int ref = 0; ref < job.ref_count[list]; ++ref) {
      const SourceFrame& other = group.at(list == 0 ? place - 1 - ref : place + 1 + ref);
      const Neighbour& neighbour = neighbours_[interpolations.size()];
      interpolations.push_back({layout_, other.picture, neighbour.planes});
      analyser_.search(frame, other, neighbour.field);
      job.refs[list][ref] = neighbour.planes;
      job.neighbour_seeds[list][ref] = neighbour.field.vectors;
    }
  }
  group.filtered = pictures_.take();
  job.picture = *group.filtered;
  analyser_.launch();
  stream_.launch<Interpolate>(interpolations);
  stream_.launch<TemporalFilter>(job);
}

}  // namespace warpenc
