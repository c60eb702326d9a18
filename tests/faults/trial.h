// One encode through the C API, under a fault.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/faults/faulty_device.h"
#include "tests/support/encode.h"

namespace warpenc::test {

// Has the fault strike at the first call of its kind, then `step` later, and so on until the encode is over before it.
// Each time the encoder must give `status` and a message with `words`, give it again, have given only packets of the
// sound stream, and leave no thread, descriptor or memory. Returns how often it struck.
int fail_in_turn(Fault fault, const Clip& clip, const Options& options, warpenc_status status, const char* words,
                 int step = 1);

}  // namespace warpenc::test
