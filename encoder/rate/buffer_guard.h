// Keeps the forecasts within the decoder's buffer, so that few groups are refused for breaking it.
#pragma once

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

// The lowest QP at which the buffer holds all groups in sight, and is then well on its way to half full.
double buffer_qp(const Outlook& outlook);

// The same for the next group alone, with a wider margin. For a retry, where a second refusal would cost much time.
double wary_buffer_qp(const Outlook& outlook);

}  // namespace warpenc::rate
