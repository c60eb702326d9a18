// This program's operator new and CUDA's allocators count their blocks, and can run out.
#pragma once

#include <cstdint>

namespace warpenc::test {

int64_t live_allocations();

}  // namespace warpenc::test
