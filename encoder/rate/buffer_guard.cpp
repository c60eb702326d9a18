#include "encoder/rate/buffer_guard.h"

#include <algorithm>

#include "encoder/rate/buffer.h"

namespace warpenc::rate {
namespace {

// The buffer must hold pictures this much larger than their forecasts.
constexpr double kMargin = 1.12;
constexpr double kWaryMargin = 1.25;

// The share of the buffer that is kept for what is not yet in sight. An I-frame with nothing known after it is there to
// be predicted from, and the frames to come will pay for it.
constexpr double kKept = 1.0 / 3;
constexpr double kKeptAfterIntra = 1.0 / 8;
// A buffer that is lower than that need only keep this share of what flows in.
constexpr double kRefill = 0.25;

bool fits(const Outlook& outlook, double qp, double margin) {
  const Config& config = outlook.config;
  const Account& account = outlook.account;
  const std::vector<double> bits = account.expected_bits(outlook.groups, qp);
  auto next = bits.begin();
  double level = std::max(account.level - account.doubt, account.level / 2);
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
  const bool lone_intra = outlook.groups.back().anchor().kind == kIntra && config.keyint > 1;
  const double kept = ceiling(config, last) * (lone_intra ? kKeptAfterIntra : kKept);
  return outlook.ends || level >= std::min(kept - inflow(last, last.time.gap_after), account.level + kRefill * gained);
}

}  // namespace

double buffer_qp(const Outlook& outlook) {
  return lowest_qp([&](double qp) { return fits(outlook, qp, kMargin); });
}

double wary_buffer_qp(const Outlook& outlook) {
  const Outlook alone{outlook.config, outlook.account, outlook.groups.first(1), true};
  return lowest_qp([&](double qp) { return fits(alone, qp, kWaryMargin); });
}

}  // namespace warpenc::rate
