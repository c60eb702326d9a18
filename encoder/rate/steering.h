// The QP that meets a bitrate, by one policy for each way of asking for one.
//
// Even quality looks best, so each policy seeks one QP for as long a stretch as it can see or guess.
#pragma once

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

// One pass: takes the future to be like the recent past, and repays its debt over some seconds.
double average_qp(const Outlook& outlook);

// The bitrate is the buffer's own rate: steers the buffer's level, since what a full buffer turns away is lost.
double constant_rate_qp(const Outlook& outlook);

// A first pass: keeps its QP steady and repays no debt, since the second foresees a frame best from a QP near its own.
double first_pass_qp(const Outlook& outlook);

// A second pass: one QP for all that is left of the stream.
double second_pass_qp(const Outlook& outlook);

// Whether the stream must end on its bitrate. Only a first pass need not.
bool must_meet_bitrate(const Config& config);

// By the policy that applies, and within the allowance of a single pass.
double steered_qp(const Outlook& outlook);

}  // namespace warpenc::rate
