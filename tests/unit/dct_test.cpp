// MPEG-4's transforms against the exact ones, by the procedure of IEEE 1180.
#include "cuda/kernels/mpeg4/dct.h"

#include <gtest/gtest.h>

#include "tests/unit/dct_errors.h"

namespace warpenc::test {
namespace {

TEST(Dct, TheInverseMeetsIeee1180) {
  for (const auto& [low, high] : {std::pair{256, 255}, {5, 5}, {300, 300}}) {
    for (const int sign : {1, -1}) {
      SCOPED_TRACE(testing::Message() << sign << " times -" << low << " to " << high);
      const DctErrors errors = measure_dct_errors(low, high, sign);
      EXPECT_LE(errors.peak, 1);
      EXPECT_LE(errors.worst_mean_square, 0.06);
      EXPECT_LE(errors.mean_square, 0.02);
      EXPECT_LE(errors.worst_mean, 0.015);
      EXPECT_LE(errors.mean, 0.0015);
      EXPECT_LE(errors.forward_peak, 0.3);
    }
  }
  int zeros[64] = {};
  mpeg4::inverse_dct(zeros);
  for (const int sample : zeros) EXPECT_EQ(sample, 0);
}

}  // namespace
}  // namespace warpenc::test
