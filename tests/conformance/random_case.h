// A size, a clip and settings, drawn together from one seed.
#pragma once

#include <cstdint>
#include <functional>

#include "tests/support/clip.h"
#include "tests/support/encode.h"

namespace warpenc::test {

// A failure's report has the seed, clip and settings.
void run_random_case(uint32_t seed, bool mpeg4, const std::function<void(const Clip&, const Options&)>& body);

// Turns an H.264 case into one of 10 bits, mostly from frames that have as many.
void make_deep(Clip& clip, Options& options);
// And into a lossless one, at either depth.
void make_lossless(Clip& clip, Options& options);

// Calls `body` for `count` seeds from `first`, or 50 times as many in a long run, and stops at the first failure.
// WARPENC_TEST_SEED=N runs that seed alone.
void for_random_cases(uint32_t first, int count, bool mpeg4,
                      const std::function<void(const Clip&, const Options&)>& body);

}  // namespace warpenc::test
