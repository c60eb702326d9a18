#include "encoder/rate/retry.h"

#include <algorithm>

namespace warpenc::rate {
namespace {

constexpr int kMostRefusals = 8;
// A surprise is only a matter of even quality, so it is worth fewer tries than a promise is.
constexpr int kMostRefusalsForSurprise = 4;

// Of the limit that it broke: what a retry in a second pass aims at.
constexpr double kRetryShare = 0.8;

// What takes many times its forecast is mostly noise, whose bits fall off faster than the model's. So of a step beyond
// this, only half is taken.
constexpr double kWholeStep = 3;
// The least step, which doubles with each refusal.
constexpr double kFirstRaise = 0.5;

// An anchor mostly betters its reference where that takes this many times what it would at a steady QP.
constexpr double kMostlyRefining = 4;

}  // namespace

void Retry::refuse(const Attempt& attempt) {
  ++refusals_;
  refused_qp_ = attempt.qp;
  refused_surprise_ = attempt.limits.surprise;
}

bool Retry::is_last_resort() const { return refusals_ >= kMostRefusals || refused_qp_ >= Curve::kTopQp; }

double Retry::qp(const Outlook& outlook, double wanted) const {
  if (!is_active()) return wanted;
  // In a second pass the other groups have their shares already, so this one must keep to its own.
  if (outlook.first_pass != nullptr) {
    wanted = std::max(wanted, Stretch::next_group(outlook).qp_for(kRetryShare * refused_surprise_));
  }
  const double step = std::min(wanted - refused_qp_, (kWholeStep + wanted - refused_qp_) / 2);
  const double qp = std::min(refused_qp_ + std::max(step, kFirstRaise * (1 << (refusals_ - 1))), Curve::kTopQp);

  // Bettering a picture at rest takes nothing at its own QP, and can take too much a little below. So seek the edge.
  const Account& account = outlook.account;
  const FrameForecast& anchor = outlook.group().anchor();
  const bool refines = account.unscaled_bits(anchor, refused_qp_) > kMostlyRefining * anchor.steady.at(refused_qp_);
  const bool seeks_edge = refines && refusals_ < kMostRefusalsForSurprise && refused_qp_ + 1 < account.qp.value_or(0);
  return seeks_edge ? std::min(qp, (refused_qp_ + *account.qp) / 2) : qp;
}

Limits Retry::relaxed(const Outlook& outlook, Limits limits) const {
  if (is_active() && outlook.first_pass != nullptr) limits.surprise = refused_surprise_;
  if (refusals_ >= kMostRefusalsForSurprise) limits.surprise = Limits::kNone;
  // The last resort freezes the picture, which only a buffer may ask for.
  if (refusals_ >= kMostRefusals - 1) limits.most_spent = Limits::kNone;
  return limits;
}

}  // namespace warpenc::rate
