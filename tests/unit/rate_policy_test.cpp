// Each policy of rate control, against a simulated encoder. A suite is named after the policy's header.
#include <gtest/gtest.h>

#include <algorithm>
#include <span>

#include "encoder/rate/quality.h"
#include "tests/unit/simulated_encoder.h"

namespace warpenc::rate {
namespace {

double spread(std::span<const double> qps) { return std::ranges::max(qps) - std::ranges::min(qps); }

Config with_buffer(Config config, int kilobits, int buffer) {
  config.rate.max_bitrate = int64_t{1000} * kilobits;
  config.rate.buffer = int64_t{1000} * buffer;
  return config;
}

Config live(Config config) {
  config.zero_latency = true;
  config.lookahead = 0;
  return config;
}

Simulation two_passes(int first_kilobits, int kilobits, const std::vector<Scene>& scenes) {
  Config first = simulated_config(first_kilobits);
  first.writes_pass = true;
  first.pass_text = std::make_shared<std::string>();
  Config second = simulated_config(kilobits);
  second.reads_pass = true;
  second.pass_text = std::make_shared<std::string>(simulate(first, scenes).pass_text);
  return simulate(second, scenes);
}

TEST(Quality, TwiceTheFrameRateRaisesTheQpAsInX264) {
  EXPECT_NEAR((duration_offset_q8(0.02) - duration_offset_q8(0.04)) / 256.0, 2.4, 0.05);
}

TEST(Quality, SizesHaveNoSayWhileTheBufferHolds) {
  const Config config = with_buffer(simulated_config(0), 50'000, 50'000);
  const Simulation run = simulate(config, {{20, 1}, {20, 8, 3}});
  EXPECT_EQ(spread(run.qps), 0);
  EXPECT_DOUBLE_EQ(run.qps[0], constant_qp_q8(config, config.rate) / 256.0);
}

TEST(Steering, OnePassLearnsItsErrorAndThenKeepsOneQp) {
  for (const double surprise : {0.5, 1.0, 2.0}) {
    const Simulation run = simulate(simulated_config(100), {{150, 1 / surprise, surprise}});
    EXPECT_LT(spread(std::span(run.qps).subspan(50, 90)), 1) << surprise;
    EXPECT_NEAR(run.kilobits(), 100, 2) << surprise;
  }
}

TEST(Steering, AHardSceneGetsMoreBitsAndAHigherQp) {
  const Simulation run = simulate(simulated_config(100), {{100, 1}, {10, 4}, {100, 1}});
  EXPECT_GT(run.kilobits(100, 110), 125);
  EXPECT_GT(run.qps[105], run.qps[50] + 2);
  EXPECT_NEAR(run.kilobits(), 100, 2);
}

TEST(Steering, AConstantRateUsesTheChannelInEveryScene) {
  const Simulation run = simulate(with_buffer(simulated_config(100), 100, 100), {{50, 4}, {50, 0.25}, {50, 1}});
  for (const size_t first : {0, 50, 100}) EXPECT_NEAR(run.kilobits(first, first + 50), 100, 10) << first;
}

TEST(Steering, ASecondPassGivesAllScenesOneQp) {
  const Simulation run = two_passes(100, 150, {{40, 0.25, 1.3}, {20, 4, 0.8}, {40, 1}});
  EXPECT_LT(spread(run.qps), 1);
  EXPECT_NEAR(run.kilobits(), 150, 1.5);
}

TEST(Allowance, ALiveStreamMayEndAfterAnyGroup) {
  const Simulation run = simulate(live(simulated_config(100)), {{12, 1}, {5, 6, 3}, {20, 1, 0.5}, {20, 2, 2}});
  for (size_t end = 10; end <= run.bits.size(); ++end) EXPECT_NEAR(run.kilobits(0, end), 95, 10) << end;
}

TEST(Ending, LandsAShortClipWhateverItsForecasts) {
  for (const double surprise : {0.2, 0.6, 1.5, 5.0}) {
    const Simulation run = simulate(simulated_config(100), {{5, 1}, {5, 3, surprise}});
    EXPECT_NEAR(run.kilobits(), 100, 4) << surprise;
    EXPECT_GT(run.repeats, 0) << surprise;
    EXPECT_EQ(spread(std::span(run.qps).last(5)), 0) << surprise;
  }
}

TEST(Ending, LandsWhereNoiseMakesTheSizeLeap) {
  const Simulation run = simulate(simulated_config(100), {{5, 1}, {2, 1, 1, 32}, {3, 1}});
  EXPECT_NEAR(run.kilobits(), 100, 4);
  EXPECT_GT(run.qps[5], run.qps[9]);
}

TEST(Ending, IsCodedOnceWhereForecastsAreRight) { EXPECT_EQ(simulate(simulated_config(100), {{10, 1}}).repeats, 0); }

TEST(Ending, GivesUpOnBitsThatAPictureCannotUse) {
  const Simulation run = simulate(simulated_config(100), {{10, 1e-4}});
  EXPECT_LT(run.kilobits(), 1);
  EXPECT_LE(run.repeats, 1);
}

TEST(BufferGuard, AForeseenBurstIsNeverRefused) {
  const Simulation run = simulate(with_buffer(simulated_config(0), 200, 200), {{20, 0.3}, {10, 30}, {20, 0.3}});
  EXPECT_EQ(run.refusals, 0);
  EXPECT_GT(run.kilobits(20, 30), 200);
}

TEST(Limits, AGroupFarAboveItsForecastIsCodedAgain) {
  const Simulation run = simulate(simulated_config(100), {{100, 1}, {1, 1, 40}, {50, 1}});
  EXPECT_GT(run.refusals, 0);
  EXPECT_LT(run.kilobits(100, 101), 1500);
}

TEST(Retry, FindsAQpThatFitsInAFewTries) {
  const Simulation run = simulate(with_buffer(live(simulated_config(100)), 100, 30), {{10, 1}, {1, 1, 50}, {10, 1}});
  EXPECT_LE(run.refusals, 4);
  EXPECT_GT(run.bits[10], 5000);
}

TEST(Retry, SkipsAGroupThatNothingMakesFit) {
  const Simulation run = simulate(with_buffer(live(simulated_config(100)), 100, 30), {{5, 1}, {1, 1, 1e9}, {5, 1}});
  EXPECT_EQ(run.bits[5], 0);
  EXPECT_GT(run.bits[10], 0);
}

TEST(NoiseGuard, DoesNotFallOffTheSameCliffInEveryGroup) {
  const Simulation run = simulate(with_buffer(simulated_config(100), 100, 100), {{10, 1}, {60, 1, 1, 34}});
  EXPECT_LT(run.refusals, 40);
  EXPECT_GT(run.kilobits(10), 40);
}

}  // namespace
}  // namespace warpenc::rate
