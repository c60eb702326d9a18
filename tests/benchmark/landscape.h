// Generated footage that behaves like a camera's under compression.
#pragma once

#include "tests/benchmark/measure/clip.h"

namespace warpenc::bench {

// A smooth sky over ground with detail at every scale, under a slow pan and zoom. Two textured balls cross it, and
// the sensor adds a little noise. No motion is a whole number of samples.
Clip make_landscape(int width, int height, int frames);

}  // namespace warpenc::bench
