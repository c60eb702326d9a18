#include "encoder/rate/limits.h"

#include "encoder/rate/allowance.h"
#include "encoder/rate/steering.h"

namespace warpenc::rate {
namespace {

// A group may pass its forecast by this share of it, and these seconds of the bitrate.
constexpr double kMostSurprise = 0.6;
constexpr double kMostSurpriseSeconds = 0.3;
// In a second pass, also by no more than this share of what is left for all later groups.
constexpr double kMostSurpriseOfRest = 0.1;

constexpr double kLeastShareOfBudget = 0.3;

}  // namespace

Limits limits_for(const Outlook& outlook, double qp) {
  const Account& account = outlook.account;
  const Stretch group = Stretch::next_group(outlook);
  const double expected = group.bits(qp);
  double surprise = kMostSurprise * expected;
  Limits limits;
  if (outlook.first_pass != nullptr) {
    const double seconds_left = outlook.first_pass->rest(outlook.group().first_index()).seconds;
    const double left = seconds_left * outlook.bitrate() - account.debt - expected;
    surprise = std::min(surprise, kMostSurpriseOfRest * std::max(left, 0.0));
  } else if (must_meet_bitrate(outlook.config)) {
    limits.most_spent = account.spent - account.debt + group.budget + Allowance(outlook, group).most_debt;
    limits.least_room = kLeastShareOfBudget * group.budget;
  }
  limits.surprise = expected + surprise + kMostSurpriseSeconds * outlook.bitrate();
  return limits;
}

}  // namespace warpenc::rate
