// Keeps noisy groups away from the cliff of cliff.h, before one has fallen off it.
#pragma once

#include <algorithm>

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

// Feels for the cliff in small steps. The longer the noise lasts, the more a try is worth.
inline double cautious_noise_qp(const Outlook& outlook) {
  constexpr double kStep = 1.5;
  const Account& account = outlook.account;
  if (!outlook.group().is_noisy() || account.noisy_groups == 0) return 0;
  return account.lowest_noisy_qp - kStep * std::max(static_cast<double>(account.noisy_groups - 1), 1.0);
}

}  // namespace warpenc::rate
