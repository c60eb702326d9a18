#include "tests/support/backend.h"

#include <cstdlib>
#include <string_view>

namespace warpenc::test {

bool is_long_run() { return std::getenv("WARPENC_TEST_LONG") != nullptr; }

void BackendTest::SetUp() {
  if (device() != "cuda") return;
  try {
    const Encoder probe(make_settings({Content::kFlat, 16, 16, 0}, on_backend()));
  } catch (const Error& error) {
    const char* wanted = std::getenv("WARPENC_DEVICE");
    const bool gpu_is_required = wanted != nullptr && std::string_view(wanted).starts_with("cuda");
    if (error.status() != WARPENC_ERROR_DEVICE || gpu_is_required) throw;
    GTEST_SKIP() << error.what();
  }
}

}  // namespace warpenc::test
