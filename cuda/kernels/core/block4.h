// What the leaf primitives work on: 4x4 samples, a row to a word.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct alignas(16) Block4 {
  Row4 row[4];
};

// Sixteen bytes that are not samples, as one load takes them.
struct alignas(16) Bytes16 {
  uint32_t word[4];
};

// Four sums, side by side.
struct alignas(16) Four {
  int at[4];
};

}  // namespace warpenc
