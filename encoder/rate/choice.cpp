#include "encoder/rate/choice.h"

#include <algorithm>

#include "encoder/rate/buffer.h"
#include "encoder/rate/lags.h"
#include "encoder/rate/qp_scale.h"

namespace warpenc::rate {
namespace {

constexpr double kMargin = 1.12;  // The buffer must hold pictures this much larger than expected.
constexpr double kRetryMargin = 1.25;
constexpr double kLeastDebtSeconds = 0.75;  // A single pass keeps within this much of its bitrate, or the next.
constexpr double kDebtShare = 0.03;
// A burst that would take the QP this far above the usual one may borrow a larger share.
constexpr double kBurstQps = 12;
constexpr double kBurstDebtShare = 0.35;
constexpr double kTrifle = 0.004;
constexpr double kMostEndCorrection = 9;
constexpr double kLongestStepDown = 9;
constexpr double kStepIntoNoise = 1.5;
constexpr double kFramesInAnIntra = 6;

// Groups that are to share a QP.
struct Stretch {
  Stretch(const Account& before, std::span<const GroupForecast> all) : account(before), groups(all) {
    for (const GroupForecast& group : groups) {
      seconds += group.seconds();
      budget += group.budget();
    }
  }

  [[nodiscard]] double bits(double qp) const { return account.expected_total(groups, qp); }
  [[nodiscard]] double qp_for(double most) const {
    return lowest_qp([&](double qp) { return bits(qp) <= most; });
  }

  const Account& account;
  std::span<const GroupForecast> groups;
  double seconds = 0;
  double budget = 0;
};

// What follows a cut may be of any difficulty, so it has no say in the quality before it.
std::span<const GroupForecast> first_scene(std::span<const GroupForecast> groups) {
  size_t count = 1;
  while (count < groups.size() && groups[count].anchor().kind != kIntra) ++count;
  return groups.first(count);
}

// The QP at which the scene, and then `horizon` seconds of video like the recent past, take `surplus` bits more than
// the bitrate gives.
double steady_qp(const Config& config, const Stretch& scene, double horizon, double surplus) {
  Curve usual = scene.account.history;
  double usual_seconds = scene.account.history_seconds + scene.seconds;
  for (const GroupForecast& group : scene.groups) {
    Curve curve = scene.account.expected_curve(group);
    if (scene.account.frames > 0) curve.cap(most_that_counts(group));
    usual.add(curve);
  }
  if (scene.account.frames == 0 && scene.groups.size() == 1 && config.keyint > 1) usual_seconds *= kFramesInAnIntra;
  const double allowed = scene.budget + horizon * static_cast<double>(scene.groups[0].rate().bitrate) + surplus;
  usual.scale(horizon / std::max(usual_seconds, 1e-6));
  return lowest_qp([&](double qp) { return scene.bits(qp) + usual.at(qp) <= allowed; });
}

// The stream may end at any time, so the debt is kept within what a user would accept then.
double average_qp(const Config& config, const Account& account, const Outlook& outlook) {
  const Stretch scene(account, first_scene(outlook.groups));
  const auto bitrate = static_cast<double>(scene.groups[0].rate().bitrate);
  // A second pass foresees a frame best from a QP near its own, so a first pass seeks that and repays no debt.
  if (config.writes_pass) return steady_qp(config, scene, std::max(account.seconds, 2.0), 0);
  const double bound = bitrate * std::max(kLeastDebtSeconds, kDebtShare * account.seconds);
  const double horizon = std::clamp(account.seconds, 2.0, 10.0);
  double qp = steady_qp(config, scene, horizon, -std::min(account.debt, bitrate * horizon / 2));
  qp = std::min(qp, scene.qp_for(scene.budget + std::min(-bound - account.debt, scene.budget / 2)));
  const auto within = [&](double debt) {
    return scene.qp_for(scene.budget + std::max(debt - account.debt, -scene.budget / 3));
  };
  const double usual =
      lowest_qp([&](double at) { return account.history.at(at) <= bitrate * account.history_seconds; });
  qp = std::max({qp, std::min(within(bound), usual + kBurstQps),
                 within(std::max(bound, bitrate * kBurstDebtShare * account.seconds))});
  if (!outlook.ends) return qp;
  const Stretch rest(account, outlook.groups);
  return std::clamp(rest.qp_for(rest.budget - account.debt), qp - kMostEndCorrection, qp + kMostEndCorrection);
}

// What a full buffer turns away is lost, so it is steered to below where it started.
double constant_rate_qp(const Config& config, const Account& account, const Outlook& outlook) {
  const Stretch scene(account, first_scene(outlook.groups));
  const Stretch group(account, outlook.groups.first(1));
  const Terms& terms = outlook.groups[0].terms[0];
  const double top = ceiling(config, terms);
  const double second = inflow(terms, 1);
  const double start = config.filler ? top : top * config.buffer_start_q8 / 256;
  const double target = std::max(start - 0.4 * std::min(top, 1.5 * second), top / 2);
  const double level = account.refilled(account.level, terms);
  const double qp = steady_qp(config, scene, std::max(top / second - scene.seconds, 0.0), level - target);
  return std::min(qp, group.qp_for(group.budget + level - top));
}

// One QP for all that is left gives the best quality for the bits.
double second_pass_qp(const Account& account, const Outlook& outlook) {
  const Stretch known(account, outlook.groups);
  const FirstPass::Rest rest = outlook.first_pass->rest(outlook.groups.back().anchor().index + 1);
  const double allowed = known.budget + rest.seconds * static_cast<double>(outlook.groups.back().rate().bitrate);
  const auto qp_for = [&](double bits) {
    return lowest_qp([&](double qp) { return known.bits(qp) + rest.curve.at(qp) <= bits; });
  };
  // The last frames are not spoilt for a trifle.
  const double trifle = kTrifle * account.seconds * static_cast<double>(outlook.groups.back().rate().bitrate);
  const double exact = qp_for(allowed - account.debt);
  return std::min(exact, std::max(account.qp.value_or(exact) + 2, qp_for(allowed - account.debt + trifle)));
}

// Whether the buffer holds the groups at this QP, and is then well on its way to half full.
bool fits_buffer(const Config& config, const Account& account, const Outlook& outlook, double qp, double margin) {
  const std::vector<double> bits = account.expected_bits(outlook.groups, qp);
  auto next = bits.begin();
  double level = account.level;
  double gained = 0;
  for (const GroupForecast& group : outlook.groups) {
    for (const Terms& terms : group.terms) {
      level = account.refilled(level, terms) - margin * *next++;
      gained += inflow(terms, terms.time.gap_before);
      if (level < 0) return false;
    }
    // Once it is full, saving more bits now is no help to what follows.
    const Terms& last = group.terms.back();
    if (level + inflow(last, last.time.gap_after) >= ceiling(config, last)) return true;
  }
  const Terms& last = outlook.groups.back().terms.back();
  // An I-frame with nothing known after it is there to be leant on, and the frames to come will pay for it.
  const bool lone_intra = outlook.groups.back().anchor().kind == kIntra && config.keyint > 1;
  const double wanted = ceiling(config, last) / (lone_intra ? 8 : 3) - inflow(last, last.time.gap_after);
  return outlook.ends || level >= std::min(wanted, account.level + gained / 4);
}

double buffer_qp(const Config& config, const Account& account, const Outlook& outlook, double margin) {
  return lowest_qp([&](double qp) { return fits_buffer(config, account, outlook, qp, margin); });
}

// Gives a little quality where a refusal is most likely.
double wary_qp(const Config& config, const Account& account, const Outlook& outlook) {
  double qp = 0;
  if (outlook.retries) qp = buffer_qp(config, account, {outlook.groups.first(1), true, true, nullptr}, kRetryMargin);
  // Noise that has cost little may cost very much at a QP not far below. The longer it lasts, the more a try is worth.
  if (outlook.groups[0].rate().bitrate > 0 && outlook.groups[0].is_noisy() && account.noisy_groups > 0) {
    const double steps = std::max(static_cast<double>(account.noisy_groups - 1), 1.0);
    qp = std::max(qp, account.lowest_noisy_qp - kStepIntoNoise * steps);
  }
  return qp;
}

double wanted_qp(const Config& config, const Account& account, const Outlook& outlook) {
  const Rate& rate = outlook.groups[0].rate();
  if (rate.is_constant()) return constant_rate_qp(config, account, outlook);
  return outlook.first_pass != nullptr ? second_pass_qp(account, outlook) : average_qp(config, account, outlook);
}

}  // namespace

// A frame that shows for less time matters less: as in x264, 2.4 QP for each doubling of the rate, from 1 to 100.
int duration_offset_q8(double seconds) {
  const double hundredths = 100.001 / std::clamp(seconds, 0.01, 1.0);
  return (log2_q8(static_cast<uint32_t>(hundredths)) - log2_q8(2500)) * 12 / 5;
}

int constant_qp_q8(const Config& config, const Rate& rate) {
  if (rate.qp) return scaled_q8(config, *rate.qp);
  const Tuning& tuning = config.tuning;
  constexpr int kPivot = 23 * 256;
  return kPivot + (rate.crf_q8 - kPivot) * tuning.crf_slope / 64 + duration_offset_q8(config.frame_seconds()) +
         (config.propagate ? tuning.propagated_crf : tuning.plain_crf);
}

double choose_qp(const Config& config, const Account& account, const Outlook& outlook) {
  const GroupForecast& group = outlook.groups[0];
  const Rate& rate = group.rate();
  double qp = constant_qp_q8(config, rate) / 256.0;
  if (rate.bitrate > 0) {
    // Only the buffer may overrule a highest QP that the user chose.
    const double highest =
        rate.max_qp < kMaxQp ? highest_q8(config, rate) / 256.0 - group.anchor().mean_offset : Curve::kTopQp;
    qp = std::max(std::min(wanted_qp(config, account, outlook), highest), lowest_q8(config, rate) / 256.0);
  }
  if (rate.buffer > 0) {
    qp = std::max(qp, buffer_qp(config, account, outlook, kMargin));
    if (Lags::of(config).runs_ahead) qp = std::max(qp, wary_qp(config, account, outlook));
  }
  // Bettering a reference by much is the hardest thing to foresee.
  const bool steered = rate.bitrate > 0 && account.qp && group.anchor().kind != kIntra;
  return steered ? std::max(qp, std::min<double>(*account.qp, kMaxQp) - kLongestStepDown) : qp;
}

}  // namespace warpenc::rate
