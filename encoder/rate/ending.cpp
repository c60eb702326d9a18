#include "encoder/rate/ending.h"

#include <algorithm>
#include <cmath>

namespace warpenc::rate {
namespace {

// Shares of the whole stream's bits.
constexpr double kOnePassTolerance = 0.04;
constexpr double kTwoPassTolerance = 0.008;

// So much of a change is made to land exactly. More is made only to land within the tolerance.
constexpr double kUnnoticedQps = 2;

constexpr int kMostTrials = 7;
// Of the tolerance. If a new QP changes less, something else sets the size: the buffer, qpmin, qpmax or a still
// picture.
constexpr double kLeastEffect = 0.05;
// Between two trials, the next keeps this share of the way from either. So it narrows the search even at a cliff.
constexpr double kLeastNarrowing = 0.15;
// Before there is a trial on each side, the forecast's step is taken within these.
constexpr double kShortestStep = 0.15;
constexpr double kLongestStep = 12;

}  // namespace

Ending::Ending(const Outlook& outlook, double steady_qp) {
  const Stretch rest = Stretch::all(outlook);
  for (int point = 0; point < Curve::kPoints; ++point) forecast_.bits[point] = rest.bits(Curve::qp_of(point));
  wanted_ = rest.budget - outlook.account.debt;
  tolerance_ = (outlook.first_pass != nullptr ? kTwoPassTolerance : kOnePassTolerance) *
               (rest.budget + outlook.account.seconds * outlook.bitrate());
  const double gentle = std::clamp(rest.qp_for(wanted_), steady_qp - kUnnoticedQps, steady_qp + kUnnoticedQps);
  qp_ = std::clamp(gentle, rest.qp_for(wanted_ + tolerance_ / 2), rest.qp_for(wanted_ - tolerance_ / 2));
}

// Too many bits may break a limit of the user's, so they count more.
double Ending::miss(const Trial& trial) const { return std::max(3 * (trial.bits - wanted_), wanted_ - trial.bits); }

double Ending::next_qp(const Trial& last) const {
  if (too_large_ && too_small_) {
    // Bits fall by about the same factor with each QP. A fourth root stands for the logarithm, and is exact everywhere.
    const auto scaled = [](double bits) { return std::sqrt(std::sqrt(std::max(bits, 0.0))); };
    const double way =
        (scaled(too_large_->bits) - scaled(wanted_)) / (scaled(too_large_->bits) - scaled(too_small_->bits));
    return too_large_->qp + std::clamp(way, kLeastNarrowing, 1 - kLeastNarrowing) * (too_small_->qp - too_large_->qp);
  }
  const double scale = last.bits / forecast_.at(last.qp);
  const double foreseen = lowest_qp([&](double qp) { return scale * forecast_.at(qp) <= wanted_; });
  const double step = std::clamp(std::abs(foreseen - last.qp), kShortestStep * trials_, kLongestStep * trials_);
  return std::clamp(too_large_ ? last.qp + step : last.qp - step, 0.0, Curve::kTopQp);
}

bool Ending::retry(double bits) {
  if (++trials_ > kMostTrials || std::abs(bits - wanted_) <= tolerance_) return false;
  const Trial last{qp_, bits};
  std::optional<Trial>& same_side = bits > wanted_ ? too_large_ : too_small_;
  const bool stuck = same_side && std::abs(same_side->qp - qp_) > kUnnoticedQps &&
                     std::abs(same_side->bits - bits) < kLeastEffect * tolerance_;
  same_side = last;
  const bool bracketed = too_large_ && too_small_;
  if (trials_ < kMostTrials && (bracketed || !stuck)) {
    qp_ = next_qp(last);
  } else if (bracketed) {  // The same QP gives the same bits again.
    qp_ = miss(*too_large_) < miss(*too_small_) ? too_large_->qp : too_small_->qp;
  }
  return qp_ != last.qp;
}

}  // namespace warpenc::rate
