#include "encoder/h264/level.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "encoder/base/error.h"
#include "tests/support/h264_config.h"

namespace warpenc::h264 {
namespace {

struct Fitted {
  Config config = test::h264_config();
  std::string warnings;  // A line each.
};

// Every level has room for this.
constexpr Rate kTrickle{.qp = {}, .max_bitrate = 1000, .buffer = 1000};

Fitted fit(int width, int height, Rational fps, int level = 0, int bframes = 7, int refs = 2,
           const Rate& rate = kTrickle) {
  Fitted fitted;
  fitted.config.width = width;
  fitted.config.height = height;
  fitted.config.fps = fps;
  fitted.config.level = level;
  fitted.config.bframes = bframes;
  fitted.config.refs = refs;
  fitted.config.rate = rate;
  fit_to_level(fitted.config, [&](warpenc_log_level severity, const std::string& line) {
    EXPECT_EQ(severity, WARPENC_LOG_WARNING);
    fitted.warnings += line + "\n";
  });
  return fitted;
}

TEST(Level, IsTheLowestThatSizeAndRateAllow) {
  const struct {
    int width;
    int height;
    Rational fps;
    int level;
  } cases[] = {
      {2, 2, {25, 1}, 10},       {176, 144, {15, 1}, 10},   {176, 144, {15001, 1000}, 11},   {352, 288, {5, 1}, 12},
      {352, 288, {30, 1}, 13},   {720, 576, {25, 1}, 30},   {1280, 720, {30, 1}, 31},        {1280, 720, {60, 1}, 32},
      {1920, 1080, {1, 2}, 40},  {1920, 1080, {30, 1}, 40}, {1920, 1080, {60000, 1001}, 42}, {3840, 2160, {30, 1}, 51},
      {3840, 2160, {60, 1}, 52}, {8192, 4320, {30, 1}, 60}, {8192, 4320, {120, 1}, 62},      {8192, 2, {1, 1}, 51},
      {2, 4320, {1, 1}, 50},
  };
  for (const auto& [width, height, fps, level] : cases) {
    SCOPED_TRACE(testing::Message() << width << "x" << height << " at " << fps.num << "/" << fps.den);
    const Fitted fitted = fit(width, height, fps);
    EXPECT_EQ(fitted.config.level, level);
    EXPECT_EQ(fitted.config.bframes, 7);
    EXPECT_EQ(fitted.config.refs, 2);
    EXPECT_EQ(fitted.warnings, "");
  }
}

TEST(Level, HasRoomWhereNoBufferBoundsTheBitrate) {
  const auto level = [](int width, int height, int fps, const Rate& rate) {
    return fit(width, height, {fps, 1}, 0, 7, 2, rate).config.level;
  };
  EXPECT_EQ(level(352, 288, 25, {}), 31);
  EXPECT_EQ(level(1280, 720, 30, {}), 31);
  EXPECT_EQ(level(1920, 1080, 30, {}), 41);
  EXPECT_EQ(level(1920, 1080, 60, {}), 42);
  EXPECT_EQ(level(3840, 2160, 60, {}), 52);
  EXPECT_EQ(level(1920, 1080, 30, {.qp = 6}), 50);
  EXPECT_EQ(level(1920, 1080, 30, {.qp = {}, .bitrate = 8'000'000}), 40);
  EXPECT_EQ(level(1920, 1080, 30, {.qp = {}, .bitrate = 20'000'000}), 41);
}

TEST(Level, KeepsTheLimitOnFramesASecond) {
  EXPECT_EQ(fit(320, 240, {172, 1}).config.level, 31);
  EXPECT_EQ(fit(320, 240, {240, 1}).config.level, 60);
  EXPECT_NE(fit(320, 240, {301, 1}).warnings.find("300 frames a second"), std::string::npos);
}

TEST(Level, CutsGroupsAndReferencesToTheBuffer) {
  const Config everyday = fit(1920, 1080, {30, 1}, 0, 15, 3).config;
  EXPECT_EQ(everyday.level, 40);
  EXPECT_EQ(everyday.bframes, 14);
  EXPECT_EQ(fit(1280, 720, {30, 1}, 0, 15, 3).config.bframes, 15);
  EXPECT_EQ(fit(1920, 1080, {30, 1}, 41, 7, 16).config.refs, 4);

  const Config two_frames = fit(352, 288, {5, 1}, 11, 7, 4).config;
  EXPECT_EQ(two_frames.level, 11);
  EXPECT_EQ(two_frames.bframes, 2);
  EXPECT_EQ(two_frames.refs, 2);
}

TEST(Level, RisesForManyReferencesButNotToLevel6) {
  const Config full_hd = fit(1920, 1080, {30, 1}, 0, 15, 4).config;
  EXPECT_EQ(full_hd.level, 50);
  EXPECT_EQ(full_hd.bframes, 15);
  EXPECT_EQ(fit(3840, 2160, {30, 1}, 0, 15, 4).config.level, 51);
}

TEST(Level, KeepsOneThatIsHigherThanNeeded) {
  const Fitted fitted = fit(640, 360, {30, 1}, 51);
  EXPECT_EQ(fitted.config.level, 51);
  EXPECT_EQ(fitted.warnings, "");
}

TEST(Level, RaisesOneThatIsTooLowAndNamesTheLimit) {
  const Fitted size = fit(1920, 1080, {60, 1}, 31);
  EXPECT_EQ(size.config.level, 42);
  EXPECT_EQ(size.warnings,
            "level 3.1 allows a frame size of 3600 macroblocks, and 1920x1080 has 8160: using level 4.2\n");
  EXPECT_NE(fit(1920, 1080, {60, 1}, 41).warnings.find("macroblock rate of 245760"), std::string::npos);
  EXPECT_NE(fit(8192, 16, {1, 1}, 40).warnings.find("frame side of 256"), std::string::npos);
}

TEST(Level, WarnsPastTheHighest) {
  const Fitted fitted = fit(8192, 4320, {240, 1});
  EXPECT_EQ(fitted.config.level, 62);
  EXPECT_NE(fitted.warnings.find("level 6.2, the highest, allows a macroblock rate"), std::string::npos);
}

TEST(Level, RefusesOneThatDoesNotExist) {
  EXPECT_TRUE(is_level(52));
  EXPECT_FALSE(is_level(0));
  EXPECT_FALSE(is_level(33));
  EXPECT_THROW(fit(64, 64, {25, 1}, 33), EncoderError);
}

TEST(Level, GivesVectorAndBitrateLimits) {
  EXPECT_EQ(max_vertical_vector(10), 64);
  EXPECT_EQ(max_vertical_vector(20), 128);
  EXPECT_EQ(max_vertical_vector(30), 256);
  EXPECT_EQ(max_vertical_vector(31), 512);

  Config config = fit(1920, 1080, {30, 1}).config;
  EXPECT_EQ(levels_from(config).front().bitrate, 25'000'000);
  config.profile = Profile::kMain;
  EXPECT_EQ(levels_from(config).front().bitrate, 20'000'000);
}

}  // namespace
}  // namespace warpenc::h264
