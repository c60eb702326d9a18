#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "encoder/base/error.h"
#include "encoder/h264/profile.h"
#include "encoder/settings/choices.h"

namespace warpenc::settings {
namespace {

using testing::IsSubstring;

struct Resolved : Config {
  std::string warnings;
};

Resolved resolve_x264(const std::vector<std::pair<const char*, const char*>>& values) {
  Choices choices;
  choices.set("width", "640");
  choices.set("height", "360");
  for (const auto& [key, value] : values) choices.set_as_x264(key, value);
  std::string warnings;
  const Config config = choices.resolve([&](warpenc_log_level, const std::string& line) { warnings += line + "\n"; });
  return {config, warnings};
}

TEST(X264Dialect, TakesOtherSpellingsWithoutAWord) {
  const Resolved config = resolve_x264({{"keyint_min", "7"},
                                        {"no-cabac", "1"},
                                        {"nf", "1"},
                                        {"no_scenecut", "1"},
                                        {"frameref", "2"},
                                        {"fullrange", "on"},
                                        {"aq-mode", "0"},
                                        {"b-pyramid", "none"},
                                        {"profile", "high444"},
                                        {"open-gop", "0"},
                                        {"repeat-headers", "1"}});
  EXPECT_EQ(config.min_keyint, 7);
  EXPECT_FALSE(config.cabac);
  EXPECT_FALSE(config.deblock);
  EXPECT_EQ(config.scenecut, 0);
  EXPECT_EQ(config.refs, 2);
  EXPECT_EQ(config.colour.full_range, true);
  EXPECT_EQ(config.aq_strength_q8, 0);
  EXPECT_EQ(config.bframes, 1);
  EXPECT_EQ(config.profile, h264::kHigh);
  EXPECT_EQ(config.warnings, "");
}

TEST(X264Dialect, TakesTheLimitOnASlicesSize) {
  const Resolved config = resolve_x264({{"slice_max_size", "1200"}});
  EXPECT_EQ(config.slice_max_size, 1200);
  EXPECT_EQ(config.warnings, "");
}

TEST(X264Dialect, CutsNumbersToTheirRange) {
  const Resolved config = resolve_x264({{"keyint", "0"}, {"scenecut", "1000000000"}, {"crf", "63"}});
  EXPECT_EQ(config.keyint, 1);
  EXPECT_EQ(config.scenecut, 100);
  EXPECT_EQ(config.rate.crf_q8, 51 * 256);
}

TEST(X264Dialect, WarnsOfKeysWithoutACounterpartAndRefusesUnknownOnes) {
  EXPECT_PRED_FORMAT2(IsSubstring, "subme has no counterpart", resolve_x264({{"subme", "9"}}).warnings);
  EXPECT_PRED_FORMAT2(IsSubstring, "fast-pskip has no counterpart", resolve_x264({{"no-fast-pskip", "1"}}).warnings);
  for (const char* key : {"keyinnt", "no-keyinnt", "normal", "no", ""}) {
    try {
      resolve_x264({{key, "1"}});
      ADD_FAILURE() << key;
    } catch (const EncoderError& error) {
      EXPECT_EQ(error.what(), "unknown setting \"" + std::string(key) + '"');
    }
  }
}

TEST(X264Dialect, QpsAreCutToTheRangeOfTheDepth) {
  EXPECT_EQ(resolve_x264({{"qp", "60"}}).rate.qp, 51);
  EXPECT_EQ(resolve_x264({{"qp", "60"}, {"output-depth", "10"}}).rate.qp, 48);
  EXPECT_TRUE(resolve_x264({{"crf", "-12"}, {"vbv-maxrate", "500"}, {"vbv-bufsize", "500"}}).lossless);
}

TEST(X264Dialect, TheLastKindOfRateHolds) {
  const Resolved crf = resolve_x264({{"bitrate", "500"}, {"qp", "30"}, {"crf", "20"}});
  EXPECT_EQ(crf.rate.bitrate, 0);
  EXPECT_FALSE(crf.rate.qp);
  EXPECT_PRED_FORMAT2(IsSubstring, "qp 30 is ignored", crf.warnings);
  EXPECT_PRED_FORMAT2(IsSubstring, "bitrate 500 is ignored", crf.warnings);
  EXPECT_EQ(resolve_x264({{"crf", "20"}, {"bitrate", "500"}}).rate.bitrate, 500'000);
  EXPECT_EQ(resolve_x264({{"bitrate", "500"}, {"crf", "20"}, {"pass", "2"}}).rate.bitrate, 500'000);
}

TEST(X264Dialect, SettlesContradictions) {
  EXPECT_EQ(resolve_x264({{"bitrate", "900"}, {"vbv-maxrate", "500"}, {"vbv-bufsize", "500"}}).rate.bitrate, 500'000);
  EXPECT_EQ(resolve_x264({{"qp", "20"}, {"vbv-maxrate", "500"}, {"vbv-bufsize", "500"}, {"qpmin", "30"}}).rate.buffer,
            0);
  EXPECT_EQ(resolve_x264({{"vbv-bufsize", "500"}, {"nal-hrd", "cbr"}}).hrd, Hrd::kNone);
  EXPECT_EQ(resolve_x264({{"crf", "20"}, {"vbv-maxrate", "500"}, {"vbv-bufsize", "500"}, {"nal-hrd", "cbr"}}).hrd,
            Hrd::kVbr);
  EXPECT_EQ(resolve_x264({{"qpmin", "40"}, {"qpmax", "30"}}).rate.min_qp, 30);
  EXPECT_EQ(resolve_x264({{"intra-refresh", "1"}, {"bframes", "3"}, {"ref", "3"}}).bframes, 0);

  const Resolved lagging = resolve_x264({{"tune", "zerolatency,psnr"}, {"bframes", "2"}});
  EXPECT_EQ(lagging.bframes, 2);
  EXPECT_EQ(lagging.lookahead, 0);
  EXPECT_EQ(lagging.aq_strength_q8, 0);
  EXPECT_PRED_FORMAT2(IsSubstring, "overrides zerolatency", lagging.warnings);
}

}  // namespace
}  // namespace warpenc::settings
