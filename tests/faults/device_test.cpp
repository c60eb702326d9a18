// Memory runs out, launches fail and devices go away, at each point of a stream in turn.
#include <gtest/gtest.h>

#include "tests/faults/trial.h"
#include "tests/support/backend.h"

namespace warpenc::test {
namespace {

constexpr Clip kTinyClip{Content::kObjects, 32, 16, 7};

// Between them they make every kind of buffer, and take each path through the threads.
const Options kWays[] = {
    {{"bframes", "3"}, {"rc-lookahead", "2"}, {"denoise", "on"}, {"scale", "on"}},
    {{"bframes", "1"}, {"rc-lookahead", "0"}, {"bitrate", "20"}, {"vbv-bufsize", "10"}, {"recon", "on"}},
    {{"tune", "zerolatency"}, {"timing", "on"}},
};

WARPENC_CODEC_SUITE(Faults);

TEST_P(Faults, MemoryRunsOutAtEveryAllocation) {
  for (const Options& way : kWays) {
    EXPECT_GT(fail_in_turn(Fault::kNoMemory, kTinyClip, on_backend(way), WARPENC_ERROR_MEMORY, "out of memory"), 50);
  }
}

TEST_P(Faults, HostMemoryRunsOut) {
  for (const Options& way : kWays) {
    EXPECT_GT(fail_in_turn(Fault::kNoHostMemory, kTinyClip, on_backend(way), WARPENC_ERROR_MEMORY, "memory",
                           is_long_run() ? 1 : 29),
              20);
  }
}

TEST_P(Faults, EachLaunchFails) {
  for (const Options& way : kWays) {
    EXPECT_GT(fail_in_turn(Fault::kLaunch, kTinyClip, on_backend(way), WARPENC_ERROR_DEVICE, "launch failed"), 50);
  }
}

TEST_P(Faults, TheDeviceIsLostAtEveryCall) {
  for (const Options& way : kWays) {
    EXPECT_GT(
        fail_in_turn(Fault::kLost, kTinyClip, on_backend(way), WARPENC_ERROR_DEVICE, "lost", is_long_run() ? 1 : 3),
        20);
  }
}

WARPENC_BACKEND_SUITE(Wavefronts, "cpu", "cuda");

TEST_P(Wavefronts, AWaitThatCannotEndFailsTheStream) {
  const Options options = on_backend({{"preset", "veryfast"}, {"bframes", "1"}, {"threads", "1"}});
  EXPECT_GE(fail_in_turn(Fault::kStall, {Content::kObjects, 128, 64, 5}, options, WARPENC_ERROR_DEVICE, "gave up"), 4);
}

}  // namespace
}  // namespace warpenc::test
