// How far a single pass may stray from its bitrate.
//
// A clip of two seconds or more must end within 85 to 105% of its bitrate, and it may end after any frame. But the
// encoder codes some way behind its input, so when the end shows, those frames are still there to make up for a debt or
// to spend a saving. The room is therefore a share of all the bits so far, plus a share of those frames' bits.
#pragma once

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

// All are in bits, for the moment when a stretch has been coded.
struct Allowance {
  Allowance(const Outlook& outlook, const Stretch& stretch);

  double most_debt;    // A group that would pass this is refused.
  double usual_debt;   // Forecasts are kept within this, so that few are.
  double most_saving;  // Beyond this, bits are spent even where they show little.
  // With little room, a stream saves some bits ahead for its next keyframe or burst.
  double reserve;
};

}  // namespace warpenc::rate
