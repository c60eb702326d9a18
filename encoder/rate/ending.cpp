#include "encoder/rate/ending.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpenc::rate {
namespace {

// Shares of the whole stream's bits.
constexpr double kOnePassTolerance = 0.04;
constexpr double kTwoPassTolerance = 0.008;

// So much of a change is made to land exactly. More is made only to land within the tolerance.
constexpr double kUnnoticedQps = 2;

constexpr int kMostTrials = 7;  // For one set of groups.
// Trials this near, on either side, have a leap between them.
constexpr double kLeapQps = 0.3;
// Of the tolerance. If a lower QP changes less, something else sets the size: the buffer, qpmin or a still picture.
constexpr double kLeastEffect = 0.05;
// Between two trials, the next keeps this share of the way from either. So it narrows the search even at a cliff.
constexpr double kLeastNarrowing = 0.15;
// Before there is a trial on each side, the forecast's step is taken within these.
constexpr double kShortestStep = 0.15;
constexpr double kLongestStep = 12;

}  // namespace

Ending::Ending(const Outlook& outlook, double steady_qp) {
  const Stretch rest = Stretch::all(outlook);
  forecasts_.resize(rest.groups.size());
  for (int point = 0; point < Curve::kPoints; ++point) {
    const std::vector<double> frames = outlook.account.expected_bits(rest.groups, Curve::qp_of(point));
    auto next = frames.begin();
    for (size_t group = 0; group < forecasts_.size(); ++group) {
      const auto first = std::exchange(next, next + std::ssize(rest.groups[group].frames));
      forecasts_[group].bits[point] = std::accumulate(first, next, 0.0);
    }
  }
  wanted_ = rest.budget - outlook.account.debt;
  // What a full buffer has lost cannot be made up.
  if (const Rate& rate = outlook.rate(); rate.buffer > 0)
    wanted_ = std::min(wanted_, outlook.account.level + rest.seconds * static_cast<double>(rate.max_bitrate));
  tolerance_ = (outlook.first_pass != nullptr ? kTwoPassTolerance : kOnePassTolerance) *
               (rest.budget + outlook.account.seconds * outlook.bitrate());
  const double gentle = std::clamp(rest.qp_for(wanted_), steady_qp - kUnnoticedQps, steady_qp + kUnnoticedQps);
  qps_.assign(forecasts_.size(),
              std::clamp(gentle, rest.qp_for(wanted_ + tolerance_ / 2), rest.qp_for(wanted_ - tolerance_ / 2)));
}

void Ending::give_free_groups(double qp) { std::ranges::fill(std::span(qps_).subspan(first_free_), qp); }

double Ending::foreseen_bits(double qp) const {
  double bits = 0;
  for (size_t group = 0; group < qps_.size(); ++group)
    bits += forecasts_[group].at(group < first_free_ ? qps_[group] : qp);
  return bits;
}

// Too many bits may break a limit of the user's, so they count more.
double Ending::miss(const Trial& trial) const { return std::max(3 * (trial.bits - wanted_), wanted_ - trial.bits); }

double Ending::next_qp(const Trial& last, const std::optional<Trial>& before) const {
  if (too_large_ && too_small_) {
    // Bits fall by about the same factor with each QP. A fourth root stands for the logarithm, and is exact everywhere.
    const auto scaled = [](double bits) { return std::sqrt(std::sqrt(std::max(bits, 0.0))); };
    const double way =
        (scaled(too_large_->bits) - scaled(wanted_)) / (scaled(too_large_->bits) - scaled(too_small_->bits));
    return too_large_->qp + std::clamp(way, kLeastNarrowing, 1 - kLeastNarrowing) * (too_small_->qp - too_large_->qp);
  }
  const double scale = last.bits / foreseen_bits(last.qp);
  const double foreseen = lowest_qp([&](double qp) { return scale * foreseen_bits(qp) <= wanted_; });
  double step = std::abs(foreseen - last.qp);
  // Filler or a buffer can swallow most of a change, which only trials show.
  if (before) {
    const double effect = std::max(std::abs(before->bits - last.bits), kLeastEffect * tolerance_);
    step = std::max(step, std::abs((before->qp - last.qp) * (last.bits - wanted_)) / effect);
  }
  step = std::clamp(step, kShortestStep * trials_, kLongestStep * trials_);
  return std::clamp(too_large_ ? last.qp + step : last.qp - step, 0.0, Curve::kTopQp);
}

bool Ending::fix_first_half() {
  const size_t half = (qps_.size() - first_free_) / 2;
  if (half == 0 || !too_small_ || !too_large_) return false;
  if (trials_ < kMostTrials && too_small_->qp - too_large_->qp > kLeapQps) return false;
  give_free_groups(too_small_->qp);
  first_free_ += half;
  too_large_.reset();
  trials_ = 1;
  give_free_groups(next_qp(*too_small_, std::nullopt));
  return true;
}

bool Ending::retry(double bits) {
  if (++trials_ > kMostTrials || std::abs(bits - wanted_) <= tolerance_) return false;
  const Trial last{qps_.back(), bits};
  std::optional<Trial>& same_side = bits > wanted_ ? too_large_ : too_small_;
  // Too many bits are never given up on: a QP that is high enough gets past what a buffer lets through.
  const bool stuck = bits < wanted_ && same_side && std::abs(same_side->qp - last.qp) > kUnnoticedQps &&
                     std::abs(same_side->bits - bits) < kLeastEffect * tolerance_;
  const std::optional<Trial> before = std::exchange(same_side, last);
  if (fix_first_half()) return true;
  const bool bracketed = too_large_ && too_small_;
  if (trials_ < kMostTrials && (bracketed || !stuck)) {
    give_free_groups(next_qp(last, before));
  } else if (bracketed) {  // The same QP gives the same bits again.
    give_free_groups(miss(*too_large_) < miss(*too_small_) ? too_large_->qp : too_small_->qp);
  }
  return qps_.back() != last.qp;
}

}  // namespace warpenc::rate
