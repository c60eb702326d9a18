#include "encoder/lookahead/qp_planner.h"

#include <algorithm>
#include <iterator>

#include "cuda/kernels/h264/cost_model.h"
#include "encoder/lookahead/prefilter.h"

namespace warpenc {
namespace {

// A frame that shows for less time matters less: as in x264, 2.4 QP for each doubling of the rate, from 1 to 100.
int rate_offset_q8(const Rational& fps) {
  const int64_t hundredths = std::clamp<int64_t>(100 * fps.num / fps.den, 100, 10000);
  return (log2_q8(static_cast<uint32_t>(hundredths)) - log2_q8(2500)) * 12 / 5;
}

}  // namespace

int base_qp_q8(const Config& config) {
  if (config.qp) return 256 * *config.qp;
  const Tuning& tuning = config.tuning;
  constexpr int kPivot = 23 * 256;
  return kPivot + (config.crf_q8 - kPivot) * tuning.crf_slope / 64 + rate_offset_q8(config.fps) +
         (config.propagate ? tuning.propagated_crf : tuning.plain_crf);
}

QpPlanner::QpPlanner(const Config& config, runtime::Device& device, runtime::Stream& stream, const Layout& layout)
    : config_(config),
      stream_(stream),
      layout_(layout),
      base_qp_q8_(base_qp_q8(config)),
      from_anchors_(device.allocate<uint32_t>(size_t{1} * layout.mb_count() * (1 + capacity(config)))) {}

int QpPlanner::reach(const Config& config) {
  return std::max(config.propagate ? config.lookahead : 0, Prefilter::reach(config));
}

Propagate::Job QpPlanner::propagation(const SourceFrame& frame, const SourceFrame& past) const {
  const Tuning& tuning = config_.tuning;
  Propagate::Job job{};
  job.layout = layout_;
  job.lists = 1;
  job.noise = std::max(h264::step_q8(std::clamp(base_qp_q8_ >> 8, kMinQp, kMaxQp)) * tuning.noise >> 8, 4);
  job.noise_share = tuning.noise_share;
  job.gain = frame.gain;
  job.bi_share = tuning.bi_share;
  job.fields[0] = *frame.field_to(past.index);
  job.intra_costs = frame.intra_costs;
  job.bi_costs = frame.bi_costs;
  job.importance = {frame.importance, nullptr};
  job.targets[0] = past.importance;
  return job;
}

// B-frames lean only on their own group and its anchors, so what they pass on is worked out once, from the leaves up.
void QpPlanner::add(Group group) {
  const std::vector<Split> splits = splits_between(0, group.length());
  for (int depth = splits.empty() || !config_.propagate ? 0 : splits.back().depth; depth > 0; --depth) {
    std::vector<Propagate::Job> jobs;
    for (const Split& split : splits) {
      if (split.depth != depth) continue;
      const SourceFrame& frame = *group.frames[split.middle];
      const SourceFrame& future = *group.frames[split.future];
      Propagate::Job& job = jobs.emplace_back(propagation(frame, *group.frames[split.past]));
      job.lists = 2;
      job.bi_weight = split.future_weight();
      job.fields[1] = *frame.field_to(future.index);
      job.targets[1] = future.importance;
    }
    stream_.launch<Propagate>(jobs);
  }
  window_.push_back(std::move(group));
}

// What the later anchors in reach pass on to the oldest one.
const uint32_t* QpPlanner::propagate_anchors() {
  size_t last = 0;
  while (last + 1 < window_.size() && window_[last + 1].type == AnchorType::kP &&
         window_[last].anchor().index - window_.front().anchor().index < config_.lookahead) {
    ++last;
  }
  if (last == 0) return nullptr;
  const auto plane = [&](size_t group) { return from_anchors_ + group * layout_.mb_count(); };
  stream_.clear(from_anchors_, (plane(last) - from_anchors_) * sizeof(uint32_t));
  for (size_t group = last; group > 0; --group) {
    Propagate::Job job = propagation(window_[group].anchor(), window_[group - 1].anchor());
    job.importance.from_anchors = group < last ? plane(group) : nullptr;
    job.targets[0] = plane(group - 1);
    stream_.launch<Propagate>(job);
  }
  return from_anchors_;
}

int QpPlanner::frame_qp_q8(const Group& group, int depth, bool leaf) const {
  const Tuning& tuning = config_.tuning;
  if (config_.propagate) {
    return base_qp_q8_ + (depth == 0 ? 0 : leaf ? tuning.leaf_offset : tuning.b_offset);
  }
  if (depth > 0) return base_qp_q8_ + 256 * (3 + depth);
  return base_qp_q8_ - (group.type == AnchorType::kP || config_.keyint == 1 ? 0 : 3 * 256);
}

std::optional<Group> QpPlanner::next(bool ended) {
  if (window_.empty()) return std::nullopt;
  Group& group = window_.front();
  if (!ended && window_.back().anchor().index - group.anchor().index < reach(config_)) return std::nullopt;
  for (size_t next = 1; next < window_.size() && window_[next].type == AnchorType::kP; ++next) {
    const auto room = Prefilter::reach(config_) - static_cast<int>(group.following.size());
    std::copy_n(window_[next].frames.begin() + 1, std::min(room, window_[next].length()),
                std::back_inserter(group.following));
  }

  const Tuning& tuning = config_.tuning;
  const auto assignment = [&](const SourceFrame& frame, int qp_q8) {
    return AssignQp::Job{layout_,
                         qp_q8,
                         config_.aq_strength_q8,
                         tuning.energy_floor,
                         config_.propagate ? tuning.propagate_strength : 0,
                         tuning.hysteresis,
                         frame.energies,
                         {frame.importance, nullptr},
                         frame.qps,
                         frame.qp_sum};
  };
  std::vector<AssignQp::Job> jobs{assignment(group.anchor(), frame_qp_q8(group, 0, false))};
  if (config_.propagate) jobs[0].importance.from_anchors = propagate_anchors();
  for (const Split& split : splits_between(0, group.length())) {
    const bool leaf = split.future - split.past == 2;
    jobs.push_back(assignment(*group.frames[split.middle], frame_qp_q8(group, split.depth, leaf)));
  }
  stream_.launch<AssignQp>(jobs);

  std::optional<Group> oldest = std::move(window_.front());
  window_.pop_front();
  return oldest;
}

}  // namespace warpenc
