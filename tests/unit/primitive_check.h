// The inputs of PrimitiveCheck, and the verdict on its results.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/unit/primitive_kernel.h"

namespace warpenc::test {

// The worst cases first, then seeded ones.
std::vector<SamplePair> sample_pairs(int depth);

// Takes a PrimitiveCheck's results. A failure names the first pair, offset and line of the kernel with a mismatch.
testing::AssertionResult all_agree(const std::vector<int>& faults);

}  // namespace warpenc::test
