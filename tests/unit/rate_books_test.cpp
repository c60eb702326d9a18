// What rate control hears, when, and what it makes of it.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "encoder/rate/account.h"
#include "encoder/rate/lags.h"
#include "tests/support/h264_config.h"

namespace warpenc::rate {
namespace {

Config buffered(int frames, int bframes) {
  Config config = test::h264_config();
  config.width = 640;
  config.height = 360;
  config.fps = {30, 1};
  config.bframes = bframes;
  config.rate.bitrate = config.rate.max_bitrate = 300'000;
  config.rate.buffer = config.rate.max_bitrate * frames / 30;
  return config;
}

Attempt b_frames(const Config& config, const std::vector<double>& estimates, const std::vector<double>& sizes) {
  Attempt attempt{.forecast = {}, .qp = 30, .estimates = estimates, .sizes = sizes};
  attempt.forecast.frames.resize(std::max(estimates.size(), sizes.size()));
  for (FrameForecast& frame : attempt.forecast.frames) frame.kind = kBipredicted;
  attempt.forecast.terms.assign(attempt.forecast.frames.size(), {config.rate, {}});
  return attempt;
}

// What the account takes a frame with an estimate of 10,000 bits for.
double believed_bits(const Config& config, Account account) {
  const double before = account.debt;
  account.add(b_frames(config, {10'000}, {}));
  return account.debt - before;
}

TEST(Account, LearnsHowFarEstimatesAreOff) {
  const Config config = buffered(30, 14);
  Account account(config);
  for (int group = 0; group < 10; ++group) account.learn(b_frames(config, {20'000}, {18'000}));
  EXPECT_NEAR(believed_bits(config, account), 9'000, 50);
}

TEST(Account, LearnsNothingFromFramesThatAreNearlyEmpty) {
  const Config config = buffered(30, 14);
  Account account(config);
  const Attempt still = b_frames(config, std::vector<double>(14, 6), std::vector<double>(14, 150));
  for (int group = 0; group < 3; ++group) account.learn(still);
  EXPECT_NEAR(believed_bits(config, account), 10'000, 300);
}

TEST(Account, ComparesEstimatesWithTheirOwnFramesOnly) {
  const Config config = buffered(30, 14);
  Account account(config);
  account.learn(b_frames(config, {20'000}, {20'000, 9'000, 9'000}));
  EXPECT_DOUBLE_EQ(believed_bits(config, account), 10'000);
}

// A group of 15 in which each frame is forecast to take 10,000 bits, at any QP.
Attempt deep_group(const Config& config, double noisiness = 0) {
  Attempt attempt = b_frames(config, std::vector<double>(15), {});
  attempt.estimates.clear();
  for (FrameForecast& frame : attempt.forecast.frames) {
    frame.steady.bits.fill(10'000);
    frame.noisiness = noisiness;
  }
  attempt.forecast.frames[0].kind = kIntra;
  attempt.forecast.mark_low_frames();
  return attempt;
}

TEST(Account, ForeseesLowBFramesFromTheUpperOnesOfTheirGroup) {
  const Config config = buffered(30, 14);
  Account account(config);
  Attempt attempt = deep_group(config);
  attempt.sizes.assign(15, 5'000);
  std::fill_n(attempt.sizes.begin(), 4, 10'000);
  for (int group = 0; group < 10; ++group) account.learn(attempt);
  const std::vector<FrameForecast>& frames = attempt.forecast.frames;
  EXPECT_NEAR(account.expected_bits(frames[1], 30), 10'000, 100);
  EXPECT_NEAR(account.expected_bits(frames[14], 30), 5'000, 100);

  attempt.sizes.assign(4, 20'000);
  for (int group = 0; group < 10; ++group) account.learn(attempt);
  EXPECT_NEAR(account.expected_bits(frames[14], 30), 10'000, 200);
}

TEST(Account, TakesNoLessonFromNoiseToCleanFrames) {
  const Config config = buffered(30, 14);
  Account account(config);
  Attempt noise = deep_group(config, 1);
  noise.sizes.assign(15, 2'000);
  account.learn(noise);
  EXPECT_LT(account.expected_bits(noise.forecast.anchor(), 30), 5'000);
  EXPECT_DOUBLE_EQ(account.expected_bits(deep_group(config).forecast.anchor(), 30), 10'000);
}

TEST(Account, RemembersACliffThatTheBufferStillHeld) {
  const Config config = buffered(300, 14);
  Account account(config);
  Attempt noise = deep_group(config, 1);
  noise.estimates.assign(15, 40'000);
  EXPECT_TRUE(account.add(noise));
  EXPECT_GT(account.cliff.lowest_qp(noise.forecast), noise.qp);
}

TEST(Account, LeavesTheUsersQualityInNoiseThatTheBufferHolds) {
  Config capped_crf = buffered(300, 14);
  capped_crf.rate.bitrate = 0;
  Config limited = buffered(300, 14);
  limited.rate.max_qp = 30;
  for (const Config& config : {capped_crf, limited}) {
    Account account(config);
    Attempt noise = deep_group(config, 1);
    noise.estimates.assign(15, 40'000);
    EXPECT_TRUE(account.add(noise));
    EXPECT_LE(account.cliff.lowest_qp(noise.forecast), 0);
  }
}

TEST(Account, DoubtsOnlyWhatItHasNotHeard) {
  const Config config = buffered(30, 14);
  Account heard(config);
  Account unheard(config);
  Attempt attempt = deep_group(config);
  unheard.add(attempt);
  attempt.estimates.assign(15, 10'000);
  heard.add(attempt);
  EXPECT_GT(unheard.doubt, 0);
  EXPECT_EQ(heard.doubt, 0);
}

TEST(Lags, ShortGroupsRunFurtherAheadThanLongOnes) {
  const Lags lags = Lags::of(buffered(30, 14));
  EXPECT_FALSE(lags.sizes_are_due({8, 40}));
  EXPECT_TRUE(lags.sizes_are_due({6, 90}));
  EXPECT_FALSE(lags.estimate_is_due({3, 13}, 1, false));
  EXPECT_TRUE(lags.estimate_is_due({1, 15}, 1, false));
  EXPECT_FALSE(lags.estimate_is_due({3, 27}, 2, false));
  EXPECT_TRUE(lags.estimate_is_due({2, 30}, 3, false));
  EXPECT_FALSE(lags.estimate_is_due({3, 45}, 8, false));
}

TEST(Lags, UnderABufferAnchorsAndNoiseAreHeardAtOnce) {
  const Lags lags = Lags::of(buffered(30, 14));
  EXPECT_TRUE(lags.estimate_is_due({0, 0}, 0, false));
  EXPECT_TRUE(lags.estimate_is_due({0, 0}, 1, true));
  EXPECT_TRUE(lags.estimate_is_due({1, 15}, 3, true));
}

TEST(Lags, WithoutABufferOnlyNoiseIsHeardAtOnce) {
  Config config = buffered(30, 14);
  config.rate.max_bitrate = config.rate.buffer = 0;
  const Lags lags = Lags::of(config);
  for (const unsigned frame : {0, 1}) {
    EXPECT_TRUE(lags.estimate_is_due({0, 0}, frame, true));
    EXPECT_FALSE(lags.estimate_is_due({0, 0}, frame, false));
    EXPECT_TRUE(lags.estimate_is_due({2, 30}, frame, false));
  }
  EXPECT_FALSE(lags.estimate_is_due({3, 45}, 2, false));
}

// A burst of noise then gets the bits that it may borrow.
TEST(Lags, WithoutABufferOrDeepGroupsARetryIsAwaited) {
  Config config = buffered(30, 3);
  EXPECT_TRUE(Lags::of(config).runs_ahead);
  config.rate.max_bitrate = config.rate.buffer = 0;
  EXPECT_FALSE(Lags::of(config).runs_ahead);
}

// Or the scheduler would wait for a source frame that only it can free.
TEST(Lags, NoMoreFramesAreUnsettledThanThePoolIsSizedFor) {
  for (int frames = 2; frames <= 90; ++frames) {
    for (int bframes = 0; bframes < std::min(frames / 2, 16); ++bframes) {
      const Lags lags = Lags::of(buffered(frames, bframes));
      for (Age age; !lags.sizes_are_due({age.groups, 0}); ++age.groups) {
        for (age.frames = age.groups; age.frames <= age.groups * (bframes + 1); ++age.frames) {
          ASSERT_TRUE(lags.sizes_are_due(age) || age.frames <= (lags.full_groups() - 1) * (bframes + 1));
        }
      }
    }
  }
}

}  // namespace
}  // namespace warpenc::rate
