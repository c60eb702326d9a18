// Runs one test on each backend.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/support/encode.h"

namespace warpenc::test {

// Whether this is the check-long target's run, which sets WARPENC_TEST_LONG.
bool is_long_run();

// Skips where the parameter is "cuda" and no GPU is usable. With WARPENC_DEVICE=cuda, that fails instead.
class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] static Options on_backend(const Options& options = {}) {
    return with(options, {{"device", GetParam()}});
  }
};

}  // namespace warpenc::test

// Declares a suite for TEST_P, to run on the devices that follow its name.
#define WARPENC_BACKEND_SUITE(Suite, ...)                         \
  struct Suite : warpenc::test::BackendTest {}; /* NOLINT */      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), \
                           [](const testing::TestParamInfo<std::string>& device) { return device.param; })
