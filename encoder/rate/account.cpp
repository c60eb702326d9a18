#include "encoder/rate/account.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "encoder/rate/buffer.h"

namespace warpenc::rate {
namespace {

constexpr double kLearningRate = 0.6;   // The share of an error that one group corrects.
constexpr double kMostError = 8;        // Of one lesson, as a factor.
constexpr double kMostScale = 50;       // Of all lessons together, either way.
constexpr double kSmallMbBits = 0.3;    // Frames that take less than this for a macroblock teach little.
constexpr double kAlike = 2;            // Difficulties within this factor share all that is learnt.
constexpr double kUnlikeNoise = 0.75;   // Noisinesses this far apart share nothing.
constexpr double kMostPassError = 1.5;  // Beyond this, the miss of a first pass is one scene's, and no lesson.
constexpr double kMostEstimateError = 1.4;
constexpr double kLowLearningRate = 0.4;
constexpr double kLeastLowShare = 0.4;
constexpr double kMostLowShare = 1.5;
constexpr double kDoubt = 0.1;         // Of a forecast. More would cost rate, and less would cost refusals.
constexpr double kDoubtInNoise = 0.2;  // Of an estimate.
constexpr double kMemorySeconds = 15;  // Of the history.
constexpr double kMostBudgetsCounted = 4;

// Moves the scale of forecasts towards what a group showed. A forecast that is too low costs a refusal, so the scale
// rises by a share of the difference, and falls only by three quarters of the factor.
void follow(double& scale, double expected, double actual, double small) {
  const double weight = std::max(expected * scale, actual);
  if (expected <= 0 || weight <= 0) return;
  const double seen = std::clamp(actual / expected, scale / kMostError, scale * kMostError);
  const double target =
      seen < scale ? std::sqrt(seen * std::sqrt(seen * scale)) : scale + kLearningRate * (seen - scale);
  scale = std::clamp(scale + weight / (weight + small) * (target - scale), 1 / kMostScale, kMostScale);
}

void follow_low_share(double& share, double expected, double actual, double small) {
  if (expected <= 0) return;
  const double seen = std::clamp(actual / expected, kLeastLowShare, kMostLowShare);
  share += kLowLearningRate * expected / (expected + small) * (seen - share);
}

// The kernels count nothing for skips, so a frame that is nearly empty takes many times its estimate. That says nothing
// of other frames.
void follow_estimates(double& scale, double estimated, double actual, double small) {
  if (estimated <= 0) return;
  const double seen = std::clamp(actual / estimated, 1 / kMostEstimateError, kMostEstimateError);
  scale += kLearningRate * estimated / (estimated + small) * (seen - scale);
}

}  // namespace

double most_that_counts(const GroupForecast& group) {
  const double second = static_cast<double>(group.rate().bitrate);
  return kMostBudgetsCounted * group.budget() + (group.anchor().kind == kIntra ? second : 0);
}

Account::Account(const Config& config)
    : level(starting_level(config)), config_(&config), bitrate_(config.rate.bitrate) {}

// What was learnt from much harder, easier or noisier frames says little.
double Account::scale_of_kind(const FrameForecast& frame) const {
  const auto [low, high] = std::minmax(frame.difficulty, learnt_difficulties_[frame.kind]);
  const double noisier = std::abs(frame.noisiness - learnt_noisiness_[frame.kind]);
  const double likeness =
      std::min(kAlike * (low + 1) / (high + 1), 1.0) * std::clamp(2 * (kUnlikeNoise - noisier), 0.0, 1.0);
  return 1 + (forecast_scales_[frame.kind] - 1) * likeness * likeness;
}

double Account::scale_for(const FrameForecast& frame) const {
  return scale_of_kind(frame) * (frame.is_low ? low_share_ : 1);
}

double Account::expected_bits(const FrameForecast& frame, double at_qp, double reference_qp) const {
  return frame.fixed_bits + scale_for(frame) * frame.correction * frame.bits(at_qp, reference_qp);
}

double Account::expected_bits(const FrameForecast& frame, double at_qp) const {
  return expected_bits(frame, at_qp, anchor_qp_);
}

std::vector<double> Account::expected_bits(std::span<const GroupForecast> groups, double at_qp) const {
  std::vector<double> bits;
  double reference_qp = anchor_qp_;
  for (const GroupForecast& group : groups) {
    for (const FrameForecast& frame : group.frames) bits.push_back(expected_bits(frame, at_qp, reference_qp));
    reference_qp = at_qp + group.anchor().mean_offset;
  }
  return bits;
}

double Account::expected_total(std::span<const GroupForecast> groups, double at_qp) const {
  const std::vector<double> bits = expected_bits(groups, at_qp);
  return std::accumulate(bits.begin(), bits.end(), 0.0);
}

Curve Account::expected_curve(const GroupForecast& group) const {
  Curve curve;
  for (const FrameForecast& frame : group.frames) {
    curve.add(frame.steady, scale_for(frame));
    for (double& bits : curve.bits) bits += frame.fixed_bits;
  }
  return curve;
}

std::optional<double> Account::known_bits(const Attempt& attempt, size_t frame) const {
  if (frame < attempt.sizes.size()) return attempt.sizes[frame];
  if (frame >= attempt.estimates.size()) return std::nullopt;
  const FrameForecast& forecast = attempt.forecast.frames[frame];
  return forecast.fixed_bits + estimate_scales_[forecast.kind] * attempt.estimates[frame];
}

void Account::learn(const Attempt& attempt) {
  if (attempt.blank) return;
  for (const Kind kind : {kIntra, kPredicted, kBipredicted}) {
    double forecast = 0;
    double actual = 0;
    double low_forecast = 0;
    double low_actual = 0;
    double estimated = 0;
    double actual_of_estimated = 0;
    double small = 0;
    for (size_t i = 0; i < attempt.forecast.frames.size(); ++i) {
      const FrameForecast& frame = attempt.forecast.frames[i];
      const std::optional<double> bits = known_bits(attempt, i);
      if (frame.kind != kind || !bits) continue;
      forecast_scales_[kind] = scale_of_kind(frame);
      learnt_difficulties_[kind] = frame.difficulty;
      learnt_noisiness_[kind] = frame.noisiness;
      const double varying_bits = std::max(*bits - frame.fixed_bits, 0.0);
      (frame.is_low ? low_forecast : forecast) += unscaled_bits(frame, attempt.qp);
      (frame.is_low ? low_actual : actual) += varying_bits;
      if (i < attempt.sizes.size() && i < attempt.estimates.size()) {
        estimated += attempt.estimates[i];
        actual_of_estimated += varying_bits;
      }
      small = kSmallMbBits * config_->mb_width() * config_->mb_height();
    }
    follow(forecast_scales_[kind], forecast, actual, small);
    if (config_->reads_pass)
      forecast_scales_[kind] = std::clamp(forecast_scales_[kind], 1 / kMostPassError, kMostPassError);
    follow_low_share(low_share_, forecast_scales_[kind] * low_forecast, low_actual, small);
    follow_estimates(estimate_scales_[kind], estimated, actual_of_estimated, 10 * small);
  }
}

double Account::refilled(double from, const Terms& terms) const {
  return std::min(from + inflow(terms, terms.time.gap_before), ceiling(*config_, terms));
}

bool Account::add(const Attempt& attempt) {
  const GroupForecast& group = attempt.forecast;
  const double foreseen = expected_total({&group, 1}, attempt.qp);
  learn(attempt);
  const double margin = attempt.sizes.empty() && group.is_noisy() ? kDoubtInNoise : 0;
  bool underflows = false;
  double total = 0;
  for (size_t i = 0; i < group.frames.size(); ++i) {
    const double bits = known_bits(attempt, i).value_or(expected_bits(group.frames[i], attempt.qp));
    level = refilled(level, group.terms[i]) - bits;
    underflows |= level < margin * bits && group.rate().buffer > 0;
    level = std::max(level, 0.0);
    total += bits;
    doubt += known_bits(attempt, i) ? 0 : kDoubt * bits;
  }
  const bool fits = !underflows && (1 + margin) * total <= attempt.limits.room(spent);
  spend(total);
  debt -= group.budget();
  seconds += group.seconds();
  frames += std::ssize(group.frames);
  // Whoever changes the bitrate wants the new one from now on, and no payment for the past.
  if (std::exchange(bitrate_, group.rate().bitrate) != group.rate().bitrate) debt = seconds = 0;

  const double kept = kMemorySeconds / (kMemorySeconds + group.seconds());
  Curve curve = expected_curve(group);
  curve.cap(most_that_counts(group));
  history.add(curve);
  history.scale(kept);
  history_seconds = (history_seconds + group.seconds()) * kept;
  qp = attempt.qp;
  cliff.pass(group);
  // Only a refusal may overrule a quality or a highest QP that the user chose.
  const bool is_steered = group.rate().bitrate > 0 && group.rate().max_qp == kMaxQp;
  if (is_steered && total > group.budget()) cliff.compare(group, attempt.qp, total, foreseen);
  lowest_noisy_qp = noisy_groups > 0 ? std::min(lowest_noisy_qp, attempt.qp) : attempt.qp;
  noisy_groups = group.is_noisy() && !attempt.blank ? noisy_groups + 1 : 0;
  anchor_qp_ = attempt.qp + group.anchor().mean_offset;
  return fits;
}

}  // namespace warpenc::rate
