// What a policy sees when it chooses a group's QP.
#pragma once

#include <span>

#include "encoder/rate/account.h"
#include "encoder/rate/pass_file.h"

namespace warpenc::rate {

struct Outlook {
  const Config& config;
  const Account& account;                 // With the groups in flight counted in.
  std::span<const GroupForecast> groups;  // From the one to choose for.
  bool ends = false;                      // Whether the stream ends with them.
  const FirstPass* first_pass = nullptr;  // Null in a single pass.

  [[nodiscard]] const GroupForecast& group() const { return groups.front(); }
  [[nodiscard]] const Rate& rate() const { return group().rate(); }
  [[nodiscard]] double bitrate() const { return static_cast<double>(rate().bitrate); }
};

// The next few groups, as if they shared a QP.
struct Stretch {
  Stretch(const Account& before, std::span<const GroupForecast> all) : account(before), groups(all) {
    for (const GroupForecast& group : groups) {
      seconds += group.seconds();
      budget += group.budget();
    }
  }

  static Stretch next_group(const Outlook& outlook) { return {outlook.account, outlook.groups.first(1)}; }
  static Stretch all(const Outlook& outlook) { return {outlook.account, outlook.groups}; }

  // What follows a cut may be of any difficulty, so it has no say in the quality before it.
  static Stretch scene(const Outlook& outlook) {
    size_t count = 1;
    while (count < outlook.groups.size() && outlook.groups[count].anchor().kind != kIntra) ++count;
    return {outlook.account, outlook.groups.first(count)};
  }

  [[nodiscard]] double bits(double qp) const { return account.expected_total(groups, qp); }
  [[nodiscard]] double qp_for(double most_bits) const {
    return lowest_qp([&](double qp) { return bits(qp) <= most_bits; });
  }

  const Account& account;
  std::span<const GroupForecast> groups;
  double seconds = 0;
  double budget = 0;  // The bits that the bitrate gives in that time.
};

}  // namespace warpenc::rate
