#include "encoder/lookahead/qp_planner.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "encoder/lookahead/prefilter.h"
#include "encoder/rate/qp_scale.h"
#include "encoder/rate/quality.h"

namespace warpenc {
namespace {

const int8_t* callers_offsets(const SourceFrame& frame) {
  return frame.request.qp_offsets.empty() ? nullptr : frame.callers_offsets;
}

// Timestamps that only wobble around the nominal rate change nothing.
int variable_rate_offset_q8(const Config& config, const Group& group) {
  double seconds = 0;
  for (int place = 1; place <= group.length(); ++place) seconds += group.at(place).request.terms.time.seconds;
  seconds /= group.length();
  if (group.rate().qp || std::abs(seconds / config.frame_seconds() - 1) <= 0.125) return 0;
  return rate::duration_offset_q8(seconds) - rate::duration_offset_q8(config.frame_seconds());
}

}  // namespace

QpPlanner::QpPlanner(const Config& config, runtime::Queue& queue, Monitor& monitor, const Layout& layout)
    : config_(config),
      queue_(queue),
      layout_(layout),
      from_anchors_(queue.device().allocate<uint32_t>(size_t{1} * layout.mb_count() * (1 + capacity(config)))),
      censuses_(queue.device().allocate<Census>(config.bframes + 1)),
      host_censuses_(queue.device().allocate<Census>(config.bframes + 1, runtime::Memory::kPinned)),
      reader_(queue, monitor) {}

int QpPlanner::reach(const Config& config) {
  return std::max(config.propagate ? config.lookahead : 0, Prefilter::reach(config));
}

Propagate::Job QpPlanner::propagation(const Group& group, const SourceFrame& frame, const SourceFrame& past) const {
  const Tuning& tuning = config_.tuning;
  Propagate::Job job{};
  job.layout = layout_;
  job.lists = 1;
  job.noise = std::max(step_q8(std::clamp(group.usual_qp_q8 >> 8, kMinQp, kMaxQp)) * tuning.noise >> 8, 4);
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
  const std::vector<Split> splits = splits_between(0, group.length(), config_.codec->flat_groups);
  for (int depth = splits.empty() || !config_.propagate ? 0 : splits.back().depth; depth > 0; --depth) {
    std::vector<Propagate::Job> jobs;
    for (const Split& split : splits) {
      if (split.depth != depth) continue;
      const SourceFrame& frame = *group.frames[split.middle];
      const SourceFrame& future = *group.frames[split.future];
      Propagate::Job& job = jobs.emplace_back(propagation(group, frame, *group.frames[split.past]));
      job.lists = 2;
      job.bi_weight = split.future_weight;
      job.fields[1] = *frame.field_to(future.index);
      job.targets[1] = future.importance;
    }
    queue_.launch<Propagate>(jobs);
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
  queue_.clear(from_anchors_, (plane(last) - from_anchors_) * sizeof(uint32_t));
  for (size_t group = last; group > 0; --group) {
    Propagate::Job job = propagation(window_[group], window_[group].anchor(), window_[group - 1].anchor());
    job.importance.from_anchors = group < last ? plane(group) : nullptr;
    job.targets[0] = plane(group - 1);
    queue_.launch<Propagate>(job);
  }
  return from_anchors_;
}

int QpPlanner::frame_offset_q8(const Group& group, int depth, bool leaf) const {
  const Tuning& tuning = config_.tuning;
  if (config_.propagate) return depth == 0 ? 0 : leaf ? tuning.leaf_offset : tuning.b_offset;
  if (depth > 0) return tuning.plain_b_offset + 256 * depth;
  return group.type == AnchorType::kP || config_.keyint == 1 ? 0 : tuning.plain_i_offset;
}

ShapeQp::Job QpPlanner::shaping(const SourceFrame& frame, int offset_q8) {
  const std::vector<int8_t>& offsets = frame.request.qp_offsets;
  if (!offsets.empty()) queue_.upload(frame.callers_offsets, std::as_bytes(std::span(offsets)));
  ShapeQp::Job job{};
  job.layout = layout_;
  job.offset_q8 = offset_q8;
  job.aq_strength_q8 = config_.aq_strength_q8 * config_.tuning.aq_share / 64;
  job.typical_energy = config_.tuning.typical_energy;
  job.energy_floor = config_.tuning.energy_floor;
  job.propagate_strength_q8 = config_.propagate ? config_.tuning.propagate_strength : 0;
  job.energies = frame.energies;
  job.importance = {frame.importance, nullptr};
  job.offsets_q8 = frame.qp_offsets_q8;
  job.intra_costs = frame.intra_costs;
  job.fine_costs = frame.fine_costs;
  job.callers_offsets = callers_offsets(frame);
  return job;
}

void QpPlanner::shape(const Group& group) {
  const int common = variable_rate_offset_q8(config_, group);
  std::vector<ShapeQp::Job> jobs{shaping(group.anchor(), common + frame_offset_q8(group, 0, false))};
  if (config_.propagate) jobs[0].importance.from_anchors = propagate_anchors();
  if (group.type == AnchorType::kP) jobs[0].inter_costs[0] = group.anchor().field_to(group.at(0).index)->costs;
  jobs[0].refreshed = group.refreshed;
  for (const Split& split : splits_between(0, group.length(), config_.codec->flat_groups)) {
    const SourceFrame& frame = group.at(split.middle);
    ShapeQp::Job& job = jobs.emplace_back(shaping(frame, common + frame_offset_q8(group, split.depth, split.leaf)));
    job.inter_costs[0] = frame.field_to(group.at(split.past).index)->costs;
    job.inter_costs[1] = frame.field_to(group.at(split.future).index)->costs;
    job.inter_costs[2] = frame.bi_costs;
  }
  if (config_.watches_sizes()) {
    queue_.clear(censuses_, jobs.size() * sizeof(Census));
    for (size_t i = 0; i < jobs.size(); ++i) jobs[i].census = censuses_ + i;
  }
  queue_.launch<ShapeQp>(jobs);
}

Task<rate::GroupForecast> QpPlanner::forecast(const Group& group) {
  reader_.read(host_censuses_, censuses_, group.length() * sizeof(Census));
  co_await reader_.all_read();
  rate::GroupForecast result;
  const auto add_frame = [&](const SourceFrame& frame, rate::Kind kind) {
    const Census& census = host_censuses_[result.frames.size()];
    result.frames.push_back(rate::forecast_frame(config_, frame.index, kind, census, frame.request));
  };
  add_frame(group.anchor(), group.type == AnchorType::kP ? rate::kPredicted : rate::kIntra);
  for (const Split& split : splits_between(0, group.length(), config_.codec->flat_groups))
    add_frame(group.at(split.middle), rate::kBipredicted);
  for (int place = 1; place <= group.length(); ++place) result.terms.push_back(group.at(place).request.terms);
  co_return result;
}

void QpPlanner::assign(const Group& group, int qp_q8) {
  const Rate& rate = group.rate();
  const bool exact = config_.codec->rounds_qps;
  const bool dither = !exact && (rate.bitrate > 0 || rate.buffer > 0);
  const int lift = 256 * config_.qp_offset();
  std::vector<AssignQp::Job> jobs;
  for (int place = 1; place <= group.length(); ++place) {
    const SourceFrame& frame = group.at(place);
    jobs.push_back({layout_, lift + qp_q8, lift + rate::lowest_q8(config_, rate),
                    lift + rate::highest_q8(config_, rate), dither, frame.qp_offsets_q8, callers_offsets(frame),
                    frame.qps, exact ? frame.exact_qps_q8 : nullptr, frame.qp_sums});
  }
  queue_.launch<AssignQp>(jobs);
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

  shape(group);
  std::optional<Group> oldest = std::move(window_.front());
  window_.pop_front();
  return oldest;
}

}  // namespace warpenc
