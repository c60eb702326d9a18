#include "tests/benchmark/measure/bd_rate.h"

#include <gtest/gtest.h>

namespace warpenc::bench {
namespace {

const std::vector<RatePoint> kAnchor = {{900, 42}, {400, 39}, {200, 36}, {100, 32}};

TEST(BdRate, IsTheRatioOfRatesAtEqualQuality) {
  EXPECT_NEAR(bd_rate(kAnchor, kAnchor).value(), 0, 1e-9);
  EXPECT_NEAR(bd_rate(kAnchor, {{720, 42}, {320, 39}, {160, 36}, {80, 32}}).value(), -20, 1e-9);
}

TEST(BdRate, TurnsAGainInQualityIntoRate) {
  // The rate doubles every 3 dB, so 3 dB more at each rate is half the rate at each quality.
  EXPECT_NEAR(bd_rate({{1, 30}, {2, 33}, {4, 36}, {8, 39}}, {{1, 33}, {2, 36}, {8, 42}}).value(), -50, 1e-9);
}

TEST(BdRate, AgreesWithScipysPchipOnCrossingCurves) {
  EXPECT_NEAR(bd_rate(kAnchor, {{90, 33}, {170, 35}, {350, 40.5}, {1200, 44}}).value(), -20.868795, 1e-5);
}

TEST(BdRate, TakesTheCheaperOfTwoPointsOfOneQuality) {
  EXPECT_NEAR(bd_rate(kAnchor, {{5000, 42}, {900, 42}, {400, 39}, {200, 36}, {100, 32}}).value(), 0, 1e-9);
}

TEST(BdRate, NeedsASharedRangeOfQuality) {
  EXPECT_FALSE(bd_rate(kAnchor, {{100, 43}, {200, 46}}));
  EXPECT_FALSE(bd_rate(kAnchor, {{100, 36}}));
  EXPECT_FALSE(bd_rate({}, kAnchor));
}

}  // namespace
}  // namespace warpenc::bench
