// Runs one test on each backend.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/support/encode.h"

namespace warpenc::test {

// Whether this is the check-long target's run, which sets WARPENC_TEST_LONG.
bool is_long_run();

// The parameter is a device, with "_mpeg4" after it for that codec.
// Skips where the device is "cuda" and no GPU is usable. With WARPENC_DEVICE=cuda, that fails instead.
class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] static std::string device() { return GetParam().substr(0, GetParam().find('_')); }
  [[nodiscard]] static bool is_mpeg4() { return GetParam().ends_with("_mpeg4"); }
  [[nodiscard]] static Options on_backend(const Options& options = {}) {
    return with(options, {{"device", device()}, {"codec", is_mpeg4() ? "mpeg4" : "h264"}});
  }
};

}  // namespace warpenc::test

// Declares a suite for TEST_P, to run on the devices that follow its name.
#define WARPENC_BACKEND_SUITE(Suite, ...)                         \
  struct Suite : warpenc::test::BackendTest {}; /* NOLINT */      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), \
                           [](const testing::TestParamInfo<std::string>& each) { return each.param; })

// The same for both codecs on the CPU and on a GPU.
#define WARPENC_CODEC_SUITE(Suite) WARPENC_BACKEND_SUITE(Suite, "cpu", "cuda", "cpu_mpeg4", "cuda_mpeg4")
