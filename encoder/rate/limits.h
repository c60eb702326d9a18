// The sizes past which a group is refused for the bitrate's sake, and coded again at a higher QP.
#pragma once

#include <algorithm>
#include <limits>

namespace warpenc::rate {

struct Outlook;

// All are in bits. By default there are none.
struct Limits {
  static constexpr double kNone = std::numeric_limits<double>::infinity();

  // Far more than the forecast says that the QP was chosen on wrong grounds.
  double surprise = kNone;
  // For the whole stream up to the group's end, so that it holds however far the groups in flight were misjudged.
  double most_spent = kNone;
  // A group is not starved below this for the sake of those before it.
  double least_room = 0;

  // For the group, after the stream has taken `spent`.
  [[nodiscard]] double room(double spent) const { return std::min(surprise, std::max(most_spent - spent, least_room)); }
};

// For the next group at this QP, under a bitrate.
Limits limits_for(const Outlook& outlook, double qp);

}  // namespace warpenc::rate
