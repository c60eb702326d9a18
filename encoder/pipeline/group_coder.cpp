#include "encoder/pipeline/group_coder.h"

#include <algorithm>
#include <utility>

#include "encoder/lookahead/frame_types.h"
#include "encoder/rate/qp_scale.h"
#include "encoder/rate/quality.h"
#include "encoder/rate/steering.h"

namespace warpenc {
namespace {

int to_q8(double qp) { return static_cast<int>(256 * qp); }

}  // namespace

GroupCoder::GroupCoder(const Config& config, const Stages& stages)
    : config_(config), stages_(stages), lags_(rate::Lags::of(config)) {
  if (config.watches_sizes()) controller_.emplace(config);
}

int GroupCoder::capacity(const Config& config) {
  const rate::Lags lags = rate::Lags::of(config);
  return config.watches_sizes() ? lags.frames_ahead + (lags.full_groups() + 2) * (config.bframes + 1) : 0;
}

int GroupCoder::kept_groups(const Config& config) {
  // The ending goes back to where it began.
  return (config.watches_sizes() ? rate::Lags::of(config).sizes + 1 : 0) + (config.rate.bitrate > 0 ? config.refs : 0);
}

int GroupCoder::usual_qp_q8(const Group& group) const {
  return group.rate().bitrate > 0 ? to_q8(controller_->usual_qp()) : rate::constant_qp_q8(config_, group.rate());
}

auto GroupCoder::room() {
  return stages_.monitor.until([this] { return stages_.coder.has_room(); });
}

void GroupCoder::queue_kernels(Group& group) {
  stages_.coder.code(group);
  group.filtered = nullptr;
}

Task<> GroupCoder::add(Group group) {
  if (controller_) {
    rate::GroupForecast forecast = co_await stages_.qp_planner.forecast(group);
    controller_->add(std::move(forecast));
    waiting_.push_back(std::move(group));
    co_return;
  }
  co_await room();
  stages_.qp_planner.assign(group, group.usual_qp_q8);
  stages_.prefilter.filter(group, group.usual_qp_q8);
  group.drop_pyramids(1, group.length() - FrameTypes::hindsight(), stages_.lookahead);
  queue_kernels(group);
}

rate::Age GroupCoder::age_of(size_t unsettled) const {
  return {static_cast<int>(unsettled_.size() - 1 - unsettled),
          static_cast<int>(unsettled_.back().group.anchor().index - unsettled_[unsettled].group.anchor().index)};
}

Task<> GroupCoder::hear_next_estimate(size_t unsettled) {
  std::vector<SourceFrame*>& unheard = unsettled_[unsettled].unheard;
  const std::atomic<int64_t>& bits = unheard.back()->estimated_bits;
  co_await stages_.monitor.until([&bits] { return bits != SourceFrame::kNoEstimate; });
  controller_->hear_estimate(unsettled, static_cast<double>(bits));
  unheard.pop_back();
}

Task<> GroupCoder::hear_estimates() {
  for (size_t i = 0; i < unsettled_.size(); ++i) {
    const rate::Age age = age_of(i);
    // An I-frame is slow and leans on nothing, so it starts beside the last group of the scene before.
    const bool ends_scene =
        age.groups == 0 && unsettled_[i].group.type == AnchorType::kP && waiting_.front().type != AnchorType::kP;
    if (lags_.step && ends_scene) co_return;
    const std::vector<SourceFrame*>& unheard = unsettled_[i].unheard;
    const auto heard = [&] { return static_cast<unsigned>(unsettled_[i].group.length() - std::ssize(unheard)); };
    while (!unheard.empty() && lags_.estimate_is_due(age, heard(), unsettled_[i].is_noisy))
      co_await hear_next_estimate(i);
  }
}

Task<> GroupCoder::code_next(bool ended) {
  co_await room();
  Group& group = waiting_.front();
  // The filter needs only about the right QP, so it runs while the anchor before is still being coded.
  if (Prefilter::reach(config_) > 0) {
    const int likely_q8 = to_q8(controller_->propose(ended).qp);
    stages_.qp_planner.assign(group, likely_q8);
    stages_.prefilter.filter(group, likely_q8);
    stages_.lookahead.submit();
  }
  co_await hear_estimates();
  if (controller_->expects_refusal()) {
    group.filtered = nullptr;
    co_return;
  }

  const rate::GroupForecast forecast = controller_->next();
  const rate::Decision decision = controller_->decide(ended);
  std::vector<SourceFrame*> unheard;
  for (const rate::FrameForecast& frame : forecast.frames) {
    SourceFrame& source = group.at(group.place_of(frame.index));
    source.steered_qp_q8 = decision.may_exceed ? to_q8(decision.qp + frame.mean_offset) : 0;
    source.excess_qp_q8 = std::max(source.steered_qp_q8 - rate::highest_q8(config_, group.rate()), 0);
    unheard.insert(unheard.begin(), &source);
  }
  group.blank = decision.blank;
  stages_.qp_planner.assign(group, to_q8(decision.qp));
  stages_.outbox.expect(
      {forecast.first_index(), forecast.terms, decision.blank, decision.limits, decision.hopeless_bits});
  unsettled_.push_back({std::move(group), stages_.coder.checkpoint(), std::move(unheard), forecast.is_noisy()});
  waiting_.pop_front();
  queue_kernels(unsettled_.back().group);
}

Task<> GroupCoder::settle_oldest() {
  co_await stages_.monitor.until([this] { return stages_.outbox.has_verdict(); });
  const Verdict verdict = stages_.outbox.verdict();
  refused_ = !verdict.accepted;
  controller_->settle(verdict);
  if (verdict.accepted) co_return unsettled_.pop_front();
  stages_.coder.rewind(unsettled_.front().before);
  for (; !unsettled_.empty(); unsettled_.pop_back()) waiting_.push_front(std::move(unsettled_.back().group));
}

bool GroupCoder::must_settle(bool ended, bool can_code) const {
  if (unsettled_.empty()) return false;
  if (lags_.sizes == 0 || (refused_ && !lags_.runs_ahead) || (ended && waiting_.empty())) return true;
  return can_code && (lags_.sizes_are_due(age_of(0)) || controller_->expects_refusal());
}

Task<> GroupCoder::code_waiting(bool ended) {
  for (;;) {
    const bool can_code =
        !waiting_.empty() &&
        (ended || waiting_.back().anchor().index - waiting_.front().anchor().index >= lags_.frames_ahead);
    if (must_settle(ended, can_code)) {
      co_await settle_oldest();
    } else if (can_code) {
      co_await code_next(ended);
    } else {
      co_return;
    }
  }
}

Task<> GroupCoder::code_ending() {
  const std::deque<Group> groups = waiting_;
  const PictureCoder::Checkpoint before = stages_.coder.checkpoint();
  controller_->begin_ending();
  stages_.outbox.hold();
  co_await code_waiting(true);
  while (controller_->repeat_ending()) {
    stages_.outbox.drop_held();
    stages_.coder.rewind(before);
    waiting_ = groups;
    co_await code_waiting(true);
  }
  stages_.outbox.release_held();
}

Task<> GroupCoder::advance(bool ended) {
  if (!ended || !rate::must_meet_bitrate(config_)) {
    co_await code_waiting(ended);
    co_return;
  }
  // What was spent under an earlier bitrate is no part of the ending.
  const auto changes_bitrate = [&] {
    return std::ranges::any_of(
        waiting_, [&](const Group& group) { return group.rate().bitrate != controller_->settled_bitrate(); });
  };
  while (!unsettled_.empty() || changes_bitrate()) {
    Task<> step = unsettled_.empty() ? code_next(true) : settle_oldest();
    co_await step;
  }
  if (!waiting_.empty()) co_await code_ending();
}

std::string GroupCoder::finish() { return controller_ ? controller_->finish() : ""; }

}  // namespace warpenc
