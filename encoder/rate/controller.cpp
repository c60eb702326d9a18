#include "encoder/rate/controller.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpenc::rate {
namespace {

constexpr int kMostRefusals = 8;
constexpr int kMostRefusalsForRate = 4;
// A group is refused if it passes its forecast by more than this share of it and these seconds of the bitrate.
constexpr double kMostSurprise = 0.6;
constexpr double kMostSurpriseSeconds = 0.3;
constexpr double kMostSurpriseOfRest = 0.1;  // In a second pass, also of what is left for all later groups.
constexpr double kRetryShare = 0.8;          // Of its limit: what a refused group then aims at.
constexpr double kHopeless = 1.3;            // Estimates are never this much too high.
constexpr double kCliff = 1.5;               // Times the forecast.
constexpr double kMostlyRefining = 4;        // Times what the frame would take at a steady QP.
constexpr double kCliffMargin = 1;
constexpr double kCliffRetreat = 0.1;  // QP for each frame.
constexpr double kHighestUsualQp = 45;

}  // namespace

Controller::Controller(const Config& config)
    : config_(config), settled_(config), usual_qp_(constant_qp_q8(config, config.rate) / 256.0) {
  if (config.reads_pass) first_pass_.emplace(config);
  if (config.writes_pass) writer_.emplace(config);
}

void Controller::add(GroupForecast group) {
  for (FrameForecast& frame : group.frames) {
    if (first_pass_) first_pass_->inform(frame);
  }
  group.rate_difficulty();
  waiting_.push_back(std::move(group));
}

Decision Controller::propose(bool ended) const {
  const int refusals = pending_.empty() ? refusals_ : 0;
  if (refusals >= kMostRefusals || (refusals > 0 && refused_qp_ >= Curve::kTopQp)) return {Curve::kTopQp, true, true};
  Account account = settled_;
  for (const Attempt& attempt : pending_) account.add(attempt);
  const auto bits_at = [&](double at) { return account.expected_total({&next(), 1}, at); };
  const Rate& rate = next().rate();
  double qp = choose_qp(config_, account, {waiting_, ended, refusals > 0, first_pass_ ? &*first_pass_ : nullptr});
  if (next().is_noisy()) qp = std::max(qp, cliff_qp_);
  const auto bitrate = static_cast<double>(rate.bitrate);
  const double expected = bits_at(qp);
  double surprise = kMostSurprise * expected;
  if (first_pass_) {
    const double left = first_pass_->rest(next().first_index()).seconds * bitrate - account.debt - expected;
    surprise = std::min(surprise, kMostSurpriseOfRest * std::max(left, 0.0));
  }
  double most_bits = expected + surprise + kMostSurpriseSeconds * bitrate;
  if (refusals > 0) {
    if (first_pass_) {  // The other groups have their shares already, so this one must keep to its own.
      most_bits = refused_limit_;
      qp = std::max(qp, lowest_qp([&](double at) { return bits_at(at) <= kRetryShare * most_bits; }));
    }
    // What takes many times its forecast is mostly noise, whose bits fall off faster than the model's.
    const double step = qp - refused_qp_;
    qp = std::min(refused_qp_ + std::max(std::min(step, 1.5 + step / 2), 0.25 * (1 << refusals)), Curve::kTopQp);
    // Bettering a picture at rest takes nothing at its own QP, and can take too much a little below. So seek the edge.
    const FrameForecast& anchor = next().anchor();
    const bool refines = account.unscaled_bits(anchor, refused_qp_) > kMostlyRefining * anchor.steady.at(refused_qp_);
    if (refines && refusals < kMostRefusalsForRate && refused_qp_ + 1 < account.qp.value_or(0)) {
      qp = std::min(qp, (refused_qp_ + *account.qp) / 2);
    }
  }
  const bool pressed = rate.bitrate > 0 || 256 * qp > constant_qp_q8(config_, rate) || refusals > 0;
  Decision decision{qp, pressed && (rate.buffer > 0 || rate.max_qp == kMaxQp)};
  if (rate.bitrate > 0 && rate.max_qp == kMaxQp && refusals < kMostRefusalsForRate && qp < Curve::kTopQp) {
    decision.most_bits = most_bits;
  }
  double room = decision.most_bits;
  if (rate.buffer > 0) {
    room = std::min(room, static_cast<double>(rate.buffer) + next().seconds() * static_cast<double>(rate.max_bitrate));
  }
  if (qp < Curve::kTopQp) decision.hopeless_bits = kHopeless * room;
  return decision;
}

bool Controller::expects_refusal() const {
  Account account = settled_;
  return !std::ranges::all_of(pending_, [&](const Attempt& attempt) { return account.add(attempt); });
}

Decision Controller::decide(bool ended) {
  const Decision decision = propose(ended);
  const double weight = std::min(next().seconds(), 1.0) / 2;
  usual_qp_ += weight * (std::min(decision.qp, kHighestUsualQp) - usual_qp_);
  pending_.push_back({std::move(waiting_.front()), decision.qp, decision.bare, decision.most_bits, {}, {}});
  waiting_.erase(waiting_.begin());
  return decision;
}

Attempt& Controller::oldest_with(const std::vector<double>& sizes) {
  Attempt& attempt = pending_.front();
  for (const FrameForecast& frame : attempt.forecast.frames) {
    attempt.sizes.push_back(sizes[frame.index - attempt.forecast.first_index()]);
  }
  return attempt;
}

// B-frames are scaled to their true size together: one small frame says little of its size at another QP.
void Controller::record(const Attempt& attempt) {
  const GroupForecast& group = attempt.forecast;
  std::array<double, kKinds> forecast{1, 1, 1};
  std::array<double, kKinds> actual{1, 1, 1};
  for (size_t i = 0; i < group.frames.size() && !attempt.bare; ++i) {
    const FrameForecast& frame = group.frames[i];
    forecast[frame.kind] += settled_.unscaled_bits(frame, attempt.qp);
    actual[frame.kind] += std::max(attempt.sizes[i] - frame.fixed_bits, 0.0);
  }
  std::vector<PassFrame> frames(group.frames.size());
  for (const FrameForecast& frame : group.frames) {
    const int64_t place = frame.index - group.first_index();
    PassFrame& noted = frames[place] = {frame.kind, group.terms[place].time.seconds, frame.fingerprint, {}};
    // Much of a size far above the forecast is vectors and modes, which follow the QP little.
    const double ratio = actual[frame.kind] / forecast[frame.kind];
    const double scale = std::min(ratio, std::sqrt(1.5 * ratio));
    noted.curve.bits.fill(frame.fixed_bits + (ratio - scale) * frame.steady.at(attempt.qp));
    noted.curve.add(frame.steady, scale);
  }
  for (const PassFrame& frame : frames) writer_->add(frame);
}

void Controller::accept(const std::vector<double>& sizes, double level) {
  const Attempt& attempt = oldest_with(sizes);
  if (writer_) record(attempt);
  for (size_t i = 0; i < sizes.size() && first_pass_; ++i) {
    first_pass_->compare(attempt.forecast.frames[i].index, attempt.qp, attempt.sizes[i]);
  }
  settled_.add(attempt);
  settled_.level = level;
  pending_.erase(pending_.begin());
  refusals_ = 0;
  cliff_qp_ -= kCliffRetreat * static_cast<double>(sizes.size());
}

void Controller::refuse(const std::vector<double>& sizes) {
  Attempt& attempt = oldest_with(sizes);
  const double foreseen = settled_.expected_total({&attempt.forecast, 1}, attempt.qp);
  if (attempt.forecast.is_noisy() && std::accumulate(sizes.begin(), sizes.end(), 0.0) > kCliff * foreseen) {
    cliff_qp_ = attempt.qp + kCliffMargin;
  }
  settled_.learn(attempt);
  for (size_t i = 0; i < sizes.size(); ++i) {
    FrameForecast& frame = attempt.forecast.frames[i];
    const double expected = settled_.expected_bits(frame, attempt.qp) - frame.fixed_bits;
    frame.correction *= std::max(attempt.sizes[i] - frame.fixed_bits, 1.0) / expected;
  }
  ++refusals_;
  refused_qp_ = attempt.qp;
  refused_limit_ = attempt.most_bits;
  for (; !pending_.empty(); pending_.pop_back()) waiting_.insert(waiting_.begin(), std::move(pending_.back().forecast));
}

std::string Controller::finish() {
  if (first_pass_) first_pass_->check_length(settled_.frames);
  return writer_ ? writer_->commit() : "";
}

}  // namespace warpenc::rate
