// What the leaf primitives work on: 4x4 samples, a row to a word, with the first sample in the lowest byte.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct alignas(16) Block4 {
  uint32_t row[4];
};

// Four sums, side by side.
struct alignas(16) Four {
  int at[4];
};

}  // namespace warpenc
