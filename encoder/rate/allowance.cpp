#include "encoder/rate/allowance.h"

#include <algorithm>

#include "encoder/rate/lags.h"

namespace warpenc::rate {
namespace {

constexpr double kShortestClipSeconds = 2;

// Shares of the whole stream's bits. Each leaves a margin to the promise.
constexpr double kMostExcess = 0.045;
constexpr double kUsualExcess = 0.03;
constexpr double kMostShortfall = 0.09;
constexpr double kMostReserve = 0.05;

// Shares of the bits of the frames that are sure to follow. They can do with 30%, though it shows, and they can take
// 30% more unless the picture stands still.
constexpr double kMostRepaid = 0.7;
constexpr double kUsuallyRepaid = 0.45;
constexpr double kMostCaughtUp = 0.3;

// Of the bitrate: what a keyframe commonly takes.
constexpr double kWantedRoomSeconds = 0.5;

}  // namespace

Allowance::Allowance(const Outlook& outlook, const Stretch& stretch) {
  const Config& config = outlook.config;
  const double coded = outlook.account.seconds + stretch.seconds;
  const int waiting_frames = Lags::of(config).frames_ahead + (config.propagate ? config.lookahead : 0);
  const double to_come = std::max(waiting_frames * config.frame_seconds(), kShortestClipSeconds - coded);
  const auto bits = [&](double of_all, double of_those_to_come) {
    return outlook.bitrate() * (of_all * (coded + to_come) + of_those_to_come * to_come);
  };
  most_debt = bits(kMostExcess, kMostRepaid);
  usual_debt = bits(kUsualExcess, kUsuallyRepaid);
  most_saving = bits(kMostShortfall, kMostCaughtUp);
  reserve = std::clamp(outlook.bitrate() * kWantedRoomSeconds - usual_debt, 0.0, bits(kMostReserve, 0));
}

}  // namespace warpenc::rate
