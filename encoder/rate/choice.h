// Chooses a group's QP. Only sums, products and quotients of doubles are used, which round alike on every machine.
#pragma once

#include <span>

#include "encoder/rate/account.h"
#include "encoder/rate/pass_file.h"

namespace warpenc::rate {

// In 256ths, under a constant QP or a rate factor: the QP of a P-frame's blocks that nothing leans on.
int constant_qp_q8(const Config& config, const Rate& rate);

// In 256ths: what a frame's time on screen adds to its QP.
int duration_offset_q8(double seconds);

struct Outlook {
  std::span<const GroupForecast> groups;  // From the one to choose for.
  bool ends;                              // Whether the stream ends with them.
  bool retries;                           // Whether the first has been refused.
  const FirstPass* first_pass;            // Null in a single pass.
};

double choose_qp(const Config& config, const Account& account, const Outlook& outlook);

}  // namespace warpenc::rate
