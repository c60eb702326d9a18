#include "encoder/rate/steering.h"

#include <algorithm>

#include "encoder/rate/allowance.h"
#include "encoder/rate/buffer.h"

namespace warpenc::rate {
namespace {

// A debt is repaid over as long as the stream has run, within these seconds.
constexpr double kShortestHorizon = 2;
constexpr double kLongestHorizon = 10;

// However large a debt or a saving is, a scene is asked for no more than this share of its budget towards it.
constexpr double kMostRepayment = 0.5;
constexpr double kMostExtraSpending = 1;

// A debt of these seconds of the bitrate, or this share of the stream, is ordinary. Only a burst, which would take the
// QP this far above the usual one, gets the rest of the allowance.
constexpr double kOrdinaryDebtSeconds = 0.75;
constexpr double kOrdinaryDebtShare = 0.02;
constexpr double kBurstQps = 12;

// With only its first I-frame known, a stream takes that to cost as much as this many frames.
constexpr double kFramesInAnIntra = 6;

// A buffer is steered to this share below where it started, of at most these seconds. So an easy scene does not fill
// it.
constexpr double kBufferHeadroom = 0.4;
constexpr double kMostHeadroomSeconds = 1.5;

// A second pass does not raise the QP by more than this for a debt under this share of the stream.
constexpr double kMostRiseForATrifle = 2;
constexpr double kTrifle = 0.004;

// The QP at which the scene, and then `horizon` seconds of video like the recent past, take `surplus` bits more than
// the bitrate gives.
double steady_qp(const Outlook& outlook, const Stretch& scene, double horizon, double surplus) {
  const Account& account = outlook.account;
  Curve usual = account.history;
  double usual_seconds = account.history_seconds + scene.seconds;
  for (const GroupForecast& group : scene.groups) {
    Curve curve = account.expected_curve(group);
    if (account.frames > 0) curve.cap(most_that_counts(group));
    usual.add(curve);
  }
  if (account.frames == 0 && scene.groups.size() == 1 && outlook.config.keyint > 1) usual_seconds *= kFramesInAnIntra;
  const double allowed = scene.budget + horizon * outlook.bitrate() + surplus;
  usual.scale(horizon / std::max(usual_seconds, 1e-6));
  return lowest_qp([&](double qp) { return scene.bits(qp) + usual.at(qp) <= allowed; });
}

// The QP that leaves the stream with this debt after the stretch, or gets as near as a stretch may be asked to.
double qp_for_debt(const Stretch& stretch, double debt) {
  return stretch.qp_for(stretch.budget + std::max(debt - stretch.account.debt, -kMostRepayment * stretch.budget));
}

// The lowest QP that keeps the debt within the allowance, both after the group and after its scene.
double affordable_qp(const Outlook& outlook) {
  const auto within = [&](const Stretch& stretch) {
    return qp_for_debt(stretch, Allowance(outlook, stretch).usual_debt);
  };
  return std::max(within(Stretch::next_group(outlook)), within(Stretch::scene(outlook)));
}

}  // namespace

double average_qp(const Outlook& outlook) {
  const Account& account = outlook.account;
  const Stretch scene = Stretch::scene(outlook);
  const Allowance allowance(outlook, scene);
  const double bitrate = outlook.bitrate();
  const double horizon = std::clamp(account.seconds, kShortestHorizon, kLongestHorizon);
  const double owed = std::min(account.debt + allowance.reserve, kMostRepayment * bitrate * horizon);
  const double steady = steady_qp(outlook, scene, horizon, -owed);

  const double ordinary = bitrate * std::max(kOrdinaryDebtSeconds, kOrdinaryDebtShare * account.seconds);
  const double unspent = -account.debt - std::min(ordinary, allowance.most_saving);
  const double spending = scene.qp_for(scene.budget + std::min(unspent, kMostExtraSpending * scene.budget));
  const double usual =
      lowest_qp([&](double at) { return account.history.at(at) <= bitrate * account.history_seconds; });
  const double saving = std::min(qp_for_debt(scene, ordinary), usual + kBurstQps);
  return std::max(std::min(steady, spending), saving);
}

double constant_rate_qp(const Outlook& outlook) {
  const Config& config = outlook.config;
  const Account& account = outlook.account;
  const Stretch scene = Stretch::scene(outlook);
  const Stretch group = Stretch::next_group(outlook);
  const Terms& terms = outlook.group().terms[0];
  const double top = ceiling(config, terms);
  const double second = inflow(terms, 1);
  const double start = config.filler ? top : top * config.buffer_start_q8 / 256;
  // What the level lacks of its start is a debt, so the headroom opens only as the allowance does.
  const double headroom = std::min(kBufferHeadroom * std::min(top, kMostHeadroomSeconds * second),
                                   Allowance(outlook, scene).usual_debt / 2 - std::min(account.debt, 0.0));
  const double target = std::max(start - headroom, top / 2);
  const double level = account.refilled(account.level + account.doubt, terms);
  const double steady = steady_qp(outlook, scene, std::max(top / second - scene.seconds, 0.0), level - target);
  const double overflowing = group.qp_for(group.budget + level - top);
  return std::min(steady, overflowing);
}

double first_pass_qp(const Outlook& outlook) {
  return steady_qp(outlook, Stretch::scene(outlook), std::max(outlook.account.seconds, kShortestHorizon), 0);
}

double second_pass_qp(const Outlook& outlook) {
  const Account& account = outlook.account;
  const Stretch known = Stretch::all(outlook);
  const FirstPass::Rest rest = outlook.first_pass->rest(outlook.groups.back().anchor().index + 1);
  const auto bitrate = static_cast<double>(outlook.groups.back().rate().bitrate);
  const double left = known.budget + rest.seconds * bitrate - account.debt;
  const auto qp_for = [&](double bits) {
    return lowest_qp([&](double qp) { return known.bits(qp) + rest.curve.at(qp) <= bits; });
  };
  const double exact = qp_for(left);
  const double lenient = qp_for(left + kTrifle * account.seconds * bitrate);
  return std::min(exact, std::max(account.qp.value_or(exact) + kMostRiseForATrifle, lenient));
}

bool must_meet_bitrate(const Config& config) {
  return config.rate.bitrate > 0 && (config.reads_pass || !config.writes_pass);
}

double steered_qp(const Outlook& outlook) {
  const bool constant = outlook.rate().is_constant();
  if (outlook.first_pass != nullptr) return constant ? constant_rate_qp(outlook) : second_pass_qp(outlook);
  if (!must_meet_bitrate(outlook.config)) return constant ? constant_rate_qp(outlook) : first_pass_qp(outlook);
  return std::max(constant ? constant_rate_qp(outlook) : average_qp(outlook), affordable_qp(outlook));
}

}  // namespace warpenc::rate
