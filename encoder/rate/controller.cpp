#include "encoder/rate/controller.h"

#include <algorithm>
#include <numeric>

#include "encoder/rate/buffer.h"
#include "encoder/rate/buffer_guard.h"
#include "encoder/rate/lags.h"
#include "encoder/rate/qp_scale.h"
#include "encoder/rate/quality.h"
#include "encoder/rate/steering.h"

namespace warpenc::rate {
namespace {

// Bettering a reference by much is the hardest thing to foresee, so the QP falls by no more than this from group to
// group.
constexpr double kLongestStepDown = 9;

// The kernels' estimates are never this many times too high. Noise's are nearer, and its true size takes long to learn.
constexpr double kHopeless = 1.3;
constexpr double kHopelessInNoise = 1.15;

// The usual QP follows the chosen ones over about these seconds, and leaves out the extremes of a burst.
constexpr double kUsualSeconds = 2;
constexpr double kHighestUsualQp = 45;

}  // namespace

Controller::Controller(const Config& config)
    : config_(config), books_{Account(config)}, usual_qp_(constant_qp_q8(config, config.rate) / 256.0) {
  if (config.reads_pass) first_pass_.emplace(config);
  if (config.writes_pass) writer_.emplace(config);
}

void Controller::add(GroupForecast group) {
  for (FrameForecast& frame : group.frames) {
    if (first_pass_) first_pass_->inform(frame);
  }
  group.rate_difficulty();
  if (Lags::of(config_).step) group.mark_low_frames();
  books_.waiting.push_back(std::move(group));
}

Outlook Controller::outlook_from(const Account& account, bool ended) const {
  return {config_, account, books_.waiting, ended, first_pass_ ? &*first_pass_ : nullptr};
}

double Controller::wanted_qp(const Outlook& outlook) const {
  const Rate& rate = outlook.rate();
  if (rate.bitrate == 0) return constant_qp_q8(config_, rate) / 256.0;
  double qp = ending_ ? ending_->qp(outlook.groups.size()) : steered_qp(outlook);
  // Only the buffer may overrule a highest QP that the user chose.
  if (rate.max_qp < kMaxQp) qp = std::min(qp, highest_q8(config_, rate) / 256.0 - next().anchor().mean_offset);
  if (outlook.account.qp && next().anchor().kind != kIntra && !ending_) {
    qp = std::max(qp, std::min<double>(*outlook.account.qp, kMaxQp) - kLongestStepDown);
  }
  return std::max(qp, lowest_q8(config_, rate) / 256.0);
}

double Controller::guarded_qp(const Outlook& outlook, const Retry& retry, double qp) const {
  qp = std::max(qp, outlook.account.cliff.lowest_qp(next()));
  if (outlook.rate().buffer == 0) return qp;
  qp = std::max(qp, buffer_qp(outlook));
  // Where a refusal throws many groups away, a little quality is given to make one less likely.
  if (!Lags::of(config_).runs_ahead) return qp;
  if (retry.is_active()) qp = std::max(qp, wary_buffer_qp(outlook));
  return outlook.rate().bitrate > 0 && !ending_ ? std::max(qp, cautious_noise_qp(outlook)) : qp;
}

Decision Controller::propose(bool ended) const {
  const Retry retry = in_flight_.empty() ? retry_ : Retry();
  if (retry.is_last_resort()) return {.qp = Curve::kTopQp, .may_exceed = true, .blank = true};
  Account account = books_.settled;
  for (const Attempt& attempt : in_flight_) account.add(attempt);
  const Outlook outlook = outlook_from(account, ended);
  const Rate& rate = outlook.rate();

  const double wanted = wanted_qp(outlook);
  const double guarded = guarded_qp(outlook, retry, wanted);
  Decision decision{.qp = retry.qp(outlook, guarded)};
  const bool is_free_to_rise = rate.max_qp == kMaxQp;
  decision.may_exceed = (rate.bitrate > 0 || decision.qp > wanted) && (rate.buffer > 0 || is_free_to_rise);
  if (decision.qp >= Curve::kTopQp) return decision;

  // The ending is judged as a whole.
  if (rate.bitrate > 0 && is_free_to_rise && !ending_) {
    decision.limits = retry.relaxed(outlook, limits_for(outlook, guarded));
  }
  double room = decision.limits.room(account.spent);
  if (rate.buffer > 0) {
    double inflow_bits = 0;
    for (const Terms& terms : next().terms) inflow_bits += inflow(terms, terms.time.gap_before);
    room = std::min(room, account.level + inflow_bits);
  }
  decision.hopeless_bits = (next().is_noisy() ? kHopelessInNoise : kHopeless) * room;
  return decision;
}

bool Controller::expects_refusal() const {
  Account account = books_.settled;
  return !std::ranges::all_of(in_flight_, [&](const Attempt& attempt) { return account.add(attempt); });
}

Decision Controller::decide(bool ended) {
  const Decision decision = propose(ended);
  usual_qp_ += std::min(next().seconds(), 1.0) / kUsualSeconds * (std::min(decision.qp, kHighestUsualQp) - usual_qp_);
  std::vector<GroupForecast>& waiting = books_.waiting;
  in_flight_.push_back(
      {.forecast = std::move(waiting.front()), .qp = decision.qp, .blank = decision.blank, .limits = decision.limits});
  waiting.erase(waiting.begin());
  return decision;
}

void Controller::settle(const Verdict& verdict) {
  Attempt& oldest = in_flight_.front();
  for (const FrameForecast& frame : oldest.forecast.frames) {
    oldest.sizes.push_back(verdict.sizes[frame.index - oldest.forecast.first_index()]);
  }
  verdict.accepted ? accept(oldest, verdict) : refuse(oldest);
}

void Controller::accept(const Attempt& attempt, const Verdict& verdict) {
  Account& settled = books_.settled;
  if (writer_) writer_->add(attempt, settled);
  for (size_t i = 0; i < attempt.sizes.size() && first_pass_; ++i) {
    first_pass_->compare(attempt.forecast.frames[i].index, attempt.qp, attempt.sizes[i]);
  }
  settled.add(attempt);
  settled.spend(verdict.filler);
  settled.level = verdict.level;
  retry_ = {};
  in_flight_.erase(in_flight_.begin());
}

void Controller::refuse(Attempt& attempt) {
  Account& settled = books_.settled;
  settled.cliff.compare(attempt.forecast, attempt.qp, std::accumulate(attempt.sizes.begin(), attempt.sizes.end(), 0.0),
                        settled.expected_total({&attempt.forecast, 1}, attempt.qp));
  retry_.refuse(attempt);
  settled.learn(attempt);
  // Each frame's forecast now goes through the size that it had.
  for (size_t i = 0; i < attempt.sizes.size(); ++i) {
    FrameForecast& frame = attempt.forecast.frames[i];
    const double expected = settled.expected_bits(frame, attempt.qp) - frame.fixed_bits;
    frame.correction *= std::max(attempt.sizes[i] - frame.fixed_bits, 1.0) / expected;
  }
  std::vector<GroupForecast>& waiting = books_.waiting;
  for (; !in_flight_.empty(); in_flight_.pop_back()) {
    waiting.insert(waiting.begin(), std::move(in_flight_.back().forecast));
  }
}

void Controller::begin_ending() {
  // A stream whose bitrate has changed has no one size to meet, so it ends at the bitrate that it has now.
  if (settled_bitrate() != config_.rate.bitrate) books_.settled.debt = 0;
  const Outlook outlook = outlook_from(books_.settled, true);
  ending_.emplace(outlook, steered_qp(outlook));
  retry_ = {};
  books_.settled.cliff = {};
  before_ending_ = books_;
}

bool Controller::repeat_ending() {
  if (!ending_->retry(books_.settled.spent - before_ending_->settled.spent)) return false;
  books_ = *before_ending_;
  return true;
}

std::string Controller::finish() {
  if (first_pass_) first_pass_->check_length(books_.settled.frames);
  return writer_ ? writer_->commit() : "";
}

}  // namespace warpenc::rate
