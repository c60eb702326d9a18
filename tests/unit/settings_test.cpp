#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <regex>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "encoder/base/error.h"
#include "encoder/h264/profile.h"
#include "encoder/settings/choices.h"
#include "encoder/settings/keys.h"

namespace warpenc::settings {
namespace {

using testing::IsSubstring;
using Values = std::vector<std::pair<std::string, std::string>>;
using Terms = std::pair<int64_t, int64_t>;

Terms terms(Rational ratio) { return {ratio.num, ratio.den}; }

void ignore_log(warpenc_log_level /*level*/, const std::string& /*message*/) {}

Config resolve(const Values& values, const Log& log = ignore_log) {
  Choices choices;
  choices.set("width", "64");
  choices.set("height", "48");
  for (const auto& [key, value] : values) choices.set(key, value);
  return choices.resolve(log);
}

// The message, or "accepted".
std::string refusal(const Values& values) {
  try {
    resolve(values);
  } catch (const EncoderError& error) {
    EXPECT_EQ(error.status(), WARPENC_ERROR_SETTING);
    return error.what();
  }
  return "accepted";
}

TEST(Settings, Defaults) {
  const Config config = resolve({});
  EXPECT_EQ(terms(config.fps), Terms(25, 1));
  EXPECT_EQ(terms(config.timebase), Terms(1, 25));
  EXPECT_EQ(config.profile, h264::kHigh);
  EXPECT_EQ(config.rate.crf_q8, 23 * 256);
  EXPECT_EQ(config.keyint, 250);
  EXPECT_FALSE(config.rate.qp);
  EXPECT_GT(config.level, 0);
  EXPECT_EQ(config.refs, resolve({{"preset", "medium"}}).refs);
}

TEST(Settings, WidthAndHeightAreRequired) {
  Choices choices;
  choices.set("width", "64");
  EXPECT_THROW(std::ignore = choices.resolve(ignore_log), EncoderError);
}

TEST(Settings, WhatBelongsToTheOtherCodecIsRefused) {
  for (const auto& setting : Values{{"cabac", "on"}, {"deblock", "off"}, {"ref", "2"}, {"profile", "high"}}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "belongs to the codec h264", refusal({setting, {"codec", "mpeg4"}}));
  }
  for (const auto& setting : Values{{"qpel", "on"}, {"mpeg-quant", "on"}, {"profile", "simple"}, {"level", "3b"}}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "belongs to the codec mpeg4", refusal({setting}));
    EXPECT_EQ(refusal({setting, {"codec", "mpeg4"}}), "accepted");
  }
}

TEST(Settings, Mpeg4HasLimitsOfItsOwn) {
  const auto as_mpeg4 = [](const char* key, const char* value) { return refusal({{"codec", "mpeg4"}, {key, value}}); };
  EXPECT_EQ(as_mpeg4("qp", "31"), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "1 to 31", as_mpeg4("qp", "32"));
  EXPECT_PRED_FORMAT2(IsSubstring, "1 to 31", as_mpeg4("qpmin", "32"));
  EXPECT_PRED_FORMAT2(IsSubstring, "at most 8190", as_mpeg4("width", "8192"));
  EXPECT_PRED_FORMAT2(IsSubstring, "not one of mpeg4's", as_mpeg4("level", "4.1"));
  EXPECT_EQ(as_mpeg4("tune", "film,fastdecode"), "accepted");
}

TEST(Settings, Sizes) {
  EXPECT_EQ(refusal({{"width", "8192"}, {"height", "4320"}}), "accepted");
  EXPECT_EQ(refusal({{"width", "4320"}, {"height", "8192"}}), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "4322x4322", refusal({{"width", "4322"}, {"height", "4322"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "853x480", refusal({{"width", "853"}, {"height", "480"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "64x49", refusal({{"height", "49"}}));
}

TEST(Settings, EveryKeyRefusesJunkAndNamesWhatIsAllowed) {
  for (const Key& key : keys()) {
    if (key.info.key == std::string("pass-file")) continue;  // Any text is a path.
    for (const char* junk : {"", "junk", "1x", " 1", "-99", "1e3", ".", "99999999999999999999", "1/0", "1:2:3"}) {
      const std::string message = refusal({{key.info.key, junk}});
      EXPECT_PRED_FORMAT2(IsSubstring, key.info.key + std::string(" \"") + junk + "\"", message);
      EXPECT_PRED_FORMAT2(IsSubstring, key.info.values, message);
    }
  }
}

TEST(Settings, TheRangesInTheHelpAreTrue) {
  const std::regex range("^(-?[0-9]+) to ([0-9]+)");
  int ranges = 0;
  for (const Key& key : keys()) {
    std::cmatch match;
    if (!std::regex_search(key.info.values, match, range)) continue;
    ++ranges;
    const bool needs_bitrate = key.info.key == std::string("pass") || key.info.key == std::string("vbv-bufsize");
    const char* unit = std::string(key.info.help).find("in kb") != std::string::npos ? "k" : "";
    const auto with_value = [&](int value) {
      return refusal({{"bitrate", needs_bitrate ? "100" : "0"}, {key.info.key, std::to_string(value) + unit}});
    };
    EXPECT_NE(with_value(std::stoi(match[1]) - 1), "accepted") << key.info.key;
    EXPECT_EQ(with_value(std::stoi(match[1])), "accepted");
    EXPECT_EQ(with_value(std::stoi(match[2])), "accepted");
    EXPECT_NE(with_value(std::stoi(match[2]) + 1), "accepted") << key.info.key;
  }
  EXPECT_GE(ranges, 10);
}

TEST(Settings, AMessageIsOneShortLine) {
  const std::string message = refusal({{"cfr\n" + std::string(5000, 'x'), "23"}});
  EXPECT_PRED_FORMAT2(IsSubstring, "unknown setting \"cfr", message);
  EXPECT_EQ(message.find('\n'), std::string::npos);
  EXPECT_LT(message.size(), 120U);
}

TEST(Settings, Rates) {
  const auto fps = [](const char* text) { return terms(resolve({{"fps", text}}).fps); };
  EXPECT_EQ(fps("30"), Terms(30, 1));
  EXPECT_EQ(fps("120000/2002"), Terms(60000, 1001));
  EXPECT_EQ(fps("105611/500"), Terms(105611, 500));
  EXPECT_EQ(fps("29.97"), Terms(2997, 100));
  EXPECT_EQ(fps(".5"), Terms(1, 2));
  EXPECT_EQ(fps("23.976023976023978"), Terms(24000, 1001));
  EXPECT_EQ(fps("29.97002997002997"), Terms(30000, 1001));
  for (const char* bad : {"0", "0/1", "0.0009", "1000001"}) EXPECT_NE(refusal({{"fps", bad}}), "accepted") << bad;
  EXPECT_EQ(terms(resolve({{"fps", "24000/1001"}}).timebase), Terms(1001, 24000));
  EXPECT_EQ(terms(resolve({{"timebase", "1/90000"}, {"fps", "24"}}).timebase), Terms(1, 90000));
}

TEST(Settings, AspectFitsSixteenBits) {
  const auto sar = [](const char* text) { return terms(resolve({{"sar", text}}).sample_aspect); };
  EXPECT_EQ(sar("128:90"), Terms(64, 45));
  EXPECT_EQ(sar("0:1"), Terms(0, 1));
  EXPECT_EQ(sar("0/0"), Terms(0, 1));
  EXPECT_EQ(sar("400001:300000"), Terms(4, 3));
  EXPECT_NE(refusal({{"sar", "65536:1"}}), "accepted");
}

TEST(Settings, Colour) {
  const Colour colour = resolve({{"colorprim", "bt2020"},
                                 {"transfer", "16"},
                                 {"colormatrix", "YCgCo"},
                                 {"range", "tv"},
                                 {"chromaloc", "top"}})
                            .colour;
  EXPECT_EQ(colour.primaries, 9);
  EXPECT_EQ(colour.transfer, 16);
  EXPECT_EQ(colour.matrix, 8);
  EXPECT_EQ(colour.full_range, false);
  EXPECT_EQ(colour.chroma_location, 3);
  EXPECT_FALSE(resolve({{"range", "unknown"}}).colour.full_range.has_value());

  int warnings = 0;
  EXPECT_EQ(resolve({{"colormatrix", "gbr"}}, [&](auto, auto&) { ++warnings; }).colour.matrix, 2);
  EXPECT_EQ(warnings, 1);
}

TEST(Settings, Quality) {
  EXPECT_EQ(resolve({{"crf", "18.5"}}).rate.crf_q8, 18 * 256 + 128);
  EXPECT_EQ(resolve({{"crf", "18.300000000000001"}}).rate.crf_q8, 18 * 256 + 77);
  EXPECT_NE(refusal({{"crf", "51.01"}}), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "crf \"20\" and qp \"30\"", refusal({{"qp", "30"}, {"crf", "20"}}));

  const Config constant = resolve({{"qp", "30"}, {"aq-strength", "2"}, {"mbtree", "on"}});
  EXPECT_EQ(constant.rate.qp, 30);
  EXPECT_EQ(constant.aq_strength_q8, 0);
  EXPECT_FALSE(constant.propagate);
}

TEST(Settings, QpsCountFromZeroAtEachDepth) {
  const Rate rate = resolve({{"output-depth", "10"}, {"qp", "63"}, {"qpmin", "2"}}).rate;
  EXPECT_EQ(rate.qp, 51);
  EXPECT_EQ(rate.min_qp, -10);
  EXPECT_EQ(resolve({{"output-depth", "10"}, {"qpmax", "51"}}).rate.max_qp, 39);
  EXPECT_PRED_FORMAT2(IsSubstring, "qp \"52\" needs output-depth 10", refusal({{"qp", "52"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "qpmin \"52\" needs output-depth 10", refusal({{"qpmin", "52"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "use 8, 10", refusal({{"output-depth", "12"}}));
}

TEST(Settings, AProfileAboveHighIsWrittenOnlyWhereItIsNeeded) {
  EXPECT_EQ(resolve({{"profile", "high444"}}).profile, 100);
  EXPECT_EQ(resolve({{"profile", "high422"}, {"output-depth", "10"}}).profile, 110);
  EXPECT_EQ(resolve({{"preset", "ultrafast"}, {"output-depth", "10"}}).profile, 110);
  EXPECT_EQ(resolve({{"crf", "0.9"}}).profile, 244);
  EXPECT_PRED_FORMAT2(IsSubstring, "use high10", refusal({{"profile", "high"}, {"output-depth", "10"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "use high444", refusal({{"profile", "high10"}, {"qp", "0"}}));
}

TEST(Settings, NothingTakesLosslessCodingBack) {
  for (const char* key : {"crf", "qp"}) {
    EXPECT_TRUE(resolve({{key, "0"}, {"qpmin", "0"}, {"qpmax", "30"}}).lossless);
    for (const auto& [other, value] :
         Values{{"bitrate", "500"}, {"vbv-maxrate", "500"}, {"qpmin", "10"}, {"temporal-filter", "on"}}) {
      EXPECT_PRED_FORMAT2(IsSubstring, std::string(other).append(" \"").append(value).append("\" contradict"),
                          refusal({{key, "0"}, {other, value}}));
    }
    EXPECT_PRED_FORMAT2(IsSubstring, "which mpeg4 lacks", refusal({{key, "0"}, {"codec", "mpeg4"}}));
  }
  EXPECT_FALSE(resolve({{"crf", "1"}}).lossless);
  EXPECT_PRED_FORMAT2(IsSubstring, "too deep for mpeg4", refusal({{"output-depth", "10"}, {"codec", "mpeg4"}}));
}

TEST(Settings, ContradictionsOfRateNameBothKeys) {
  for (const Values& values : std::vector<Values>{{{"crf", "20"}, {"bitrate", "500"}},
                                                  {{"qp", "20"}, {"bitrate", "500"}},
                                                  {{"qp", "20"}, {"vbv-maxrate", "500"}},
                                                  {{"bitrate", "600"}, {"vbv-maxrate", "500"}},
                                                  {{"crf", "20"}, {"pass", "2"}},
                                                  {{"qpmin", "30"}, {"qpmax", "20"}},
                                                  {{"qp", "10"}, {"qpmin", "20"}},
                                                  {{"nal-hrd", "cbr"}, {"filler", "off"}},
                                                  {{"intra-refresh", "on"}, {"bframes", "2"}}}) {
    for (const auto& [key, value] : values) {
      EXPECT_PRED_FORMAT2(IsSubstring, std::string(key).append(" \"").append(value), refusal(values));
    }
  }
}

TEST(Settings, KeysOfRateNameWhatTheyLack) {
  EXPECT_PRED_FORMAT2(IsSubstring, "needs bitrate", refusal({{"pass", "2"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "needs vbv-maxrate", refusal({{"vbv-bufsize", "500"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "needs vbv-maxrate", refusal({{"bitrate", "500"}, {"nal-hrd", "vbr"}}));
  EXPECT_EQ(resolve({{"bitrate", "500"}, {"vbv-bufsize", "250"}}).rate.max_bitrate, 500'000);
  EXPECT_EQ(resolve({{"vbv-maxrate", "500"}}).rate.buffer, 500'000);
}

TEST(Settings, BitsAreNotTakenForKilobits) {
  for (const char* key : {"bitrate", "vbv-maxrate", "vbv-bufsize", "vbv-init"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "the unit is 1,000 bits, so use 128,", refusal({{key, "128000"}}));
    EXPECT_PRED_FORMAT2(IsSubstring, "the unit is 1,000 bits", refusal({{key, "8000000"}}));
  }
  EXPECT_NE(refusal({{"width", "1920"}, {"height", "1080"}, {"bitrate", "500000"}}), "accepted");
  EXPECT_NE(refusal({{"width", "7680"}, {"height", "4320"}, {"bitrate", "1000000"}}), "accepted");
  EXPECT_EQ(refusal({{"width", "1920"}, {"height", "1080"}, {"bitrate", "200000"}}), "accepted");
  EXPECT_EQ(refusal({{"vbv-maxrate", "62500"}, {"vbv-bufsize", "78125"}}), "accepted");
  EXPECT_EQ(resolve({{"bitrate", "128000k"}}).rate.bitrate, 128'000'000);
}

TEST(Settings, Tunes) {
  EXPECT_EQ(resolve({{"tune", "psnr"}}).aq_strength_q8, 0);
  EXPECT_EQ(resolve({{"tune", "ssim"}}).aq_strength_q8, 256);
  EXPECT_NE(refusal({{"tune", "psnr,ssim"}}), "accepted");
  EXPECT_NE(refusal({{"tune", "psnr,"}}), "accepted");

  const Config live = resolve({{"tune", "zerolatency,psnr"}, {"preset", "veryslow"}});
  EXPECT_TRUE(live.zero_latency);
  EXPECT_EQ(live.bframes, 0);
  EXPECT_EQ(live.lookahead, 0);
  EXPECT_FALSE(live.propagate);
  EXPECT_FALSE(live.temporal_filter);
  EXPECT_EQ(live.aq_strength_q8, 0);
}

TEST(Settings, TunesForKindsOfPicture) {
  const auto tuned = [](const char* tune) {
    const Config config = resolve({{"tune", tune}});
    return std::tuple(config.deblock_alpha, config.deblock_beta, config.aq_strength_q8, config.tuning.keeps_grain);
  };
  EXPECT_EQ(tuned("none"), std::tuple(-1, -1, 256, false));
  EXPECT_EQ(tuned("film"), std::tuple(-1, -1, 256, false));
  EXPECT_EQ(tuned("animation"), std::tuple(1, 1, 154, false));
  EXPECT_EQ(tuned("grain"), std::tuple(-2, -2, 128, true));
  EXPECT_EQ(tuned("StillImage"), std::tuple(-3, -3, 307, false));
  EXPECT_GT(resolve({{"tune", "animation"}}).refs, resolve({}).refs);
  EXPECT_LE(resolve({{"tune", "animation"}, {"preset", "placebo"}}).refs, kMaxRefs);
  EXPECT_FALSE(resolve({{"tune", "grain"}}).temporal_filter);
  EXPECT_TRUE(resolve({{"tune", "grain"}, {"temporal-filter", "on"}}).temporal_filter);
  EXPECT_EQ(resolve({{"tune", "film"}, {"deblock", "2:3"}}).deblock_beta, 3);
}

TEST(Settings, TunesJoin) {
  for (const char* tunes : {"film,fastdecode,zerolatency", "zerolatency+fastdecode+film"}) {
    const Config config = resolve({{"tune", tunes}});
    EXPECT_FALSE(config.cabac || config.deblock || config.weighted_p || config.weighted_b) << tunes;
    EXPECT_TRUE(config.zero_latency) << tunes;
    EXPECT_EQ(config.deblock_alpha, -1) << tunes;
  }
  for (const char* tunes : {"film,grain", "animation,psnr", "ssim,fastdecode,stillimage"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "more than one", refusal({{"tune", tunes}}));
  }
}

TEST(Settings, MinKeyint) {
  EXPECT_EQ(resolve({}).min_keyint, 25);
  EXPECT_EQ(resolve({{"fps", "24000/1001"}}).min_keyint, 23);
  EXPECT_EQ(resolve({{"keyint", "60"}, {"min-keyint", "0"}}).min_keyint, 6);
  EXPECT_EQ(resolve({{"keyint", "infinite"}, {"fps", "60"}}).min_keyint, 60);
  EXPECT_EQ(resolve({{"keyint", "5"}}).min_keyint, 1);
  EXPECT_EQ(resolve({{"fps", "0.5"}}).min_keyint, 1);
  EXPECT_EQ(resolve({{"min-keyint", "100"}}).min_keyint, 100);
  EXPECT_EQ(resolve({{"min-keyint", "60"}, {"keyint", "60"}}).min_keyint, 31);
}

TEST(Settings, ChromaOffsetAddsToTheTunes) {
  const auto offset = [](const char* text) {
    return resolve({{"tune", "psnr"}, {"chroma-qp-offset", text}}).chroma_qp_offset;
  };
  EXPECT_EQ(resolve({}).chroma_qp_offset, 2);
  EXPECT_EQ(offset("0"), -2);
  EXPECT_EQ(offset("12"), 10);
  EXPECT_EQ(offset("-12"), -12);
}

TEST(Settings, PsyRdFollowsTheTuneUnlessItIsGiven) {
  const auto psy = [](const Values& values) {
    const Config config = resolve(values);
    return std::pair(config.psy_rd_q8, config.psy_trellis_q8);
  };
  EXPECT_EQ(psy({}), std::pair(256, 0));
  EXPECT_EQ(psy({{"tune", "film"}}), std::pair(384, 38));
  EXPECT_EQ(psy({{"tune", "psnr"}}), std::pair(0, 0));
  EXPECT_EQ(psy({{"tune", "film"}, {"psy-rd", "0.5"}}), std::pair(128, 0));
  EXPECT_EQ(psy({{"psy-rd", "2,0.25"}}), std::pair(512, 64));
  EXPECT_NE(refusal({{"psy-rd", "1:11"}}), "accepted");
}

TEST(Settings, ToolsTurnOnAndOff) {
  EXPECT_EQ(resolve({{"scenecut", "70"}}).scenecut, 70);
  EXPECT_EQ(resolve({{"scenecut", "off"}}).scenecut, 0);
  for (const auto& [key, field] : {std::pair{"b-adapt", &Config::adaptive_groups},
                                   {"weightp", &Config::weighted_p},
                                   {"weightb", &Config::weighted_b},
                                   {"temporal-filter", &Config::temporal_filter}}) {
    EXPECT_FALSE(resolve({{key, "0"}}).*field) << key;
    EXPECT_TRUE(resolve({{key, "1"}}).*field) << key;
  }
  EXPECT_TRUE(resolve({{"b-adapt", "2"}}).adaptive_groups);
  EXPECT_TRUE(resolve({{"weightp", "2"}}).weighted_p);
  EXPECT_FALSE(resolve({{"weightp", "2"}, {"profile", "baseline"}}).weighted_p);
}

TEST(Settings, ZeroLatencyCannotBeTakenBack) {
  for (const char* key : {"bframes", "rc-lookahead", "mbtree", "temporal-filter"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, std::string("tune \"zerolatency\" and ") + key,
                        refusal({{"tune", "zerolatency"}, {key, "1"}}));
    EXPECT_EQ(refusal({{"tune", "zerolatency"}, {key, "0"}}), "accepted");
  }
}

TEST(Settings, TheOrderOfCallsDoesNotMatter) {
  Values values{{"aq-strength", "0.5"},  {"cabac", "on"}, {"preset", "ultrafast"},
                {"profile", "baseline"}, {"ref", "3"},    {"tune", "psnr"}};
  do {
    const Config config = resolve(values);
    ASSERT_EQ(config.aq_strength_q8, 128);
    ASSERT_EQ(config.refs, 3);
    ASSERT_FALSE(config.cabac);
  } while (std::ranges::next_permutation(values).found);
}

TEST(Settings, TheLastGoodValueHolds) {
  Choices choices;
  for (const char* key : {"width", "height"}) choices.set(key, "16");
  choices.set("width", "32");
  EXPECT_THROW(choices.set("width", "0"), EncoderError);
  EXPECT_EQ(choices.resolve(ignore_log).width, 32);
}

TEST(Settings, ProfilesLowerFeatures) {
  const Config main = resolve({{"profile", "main"}, {"8x8dct", "on"}, {"bframes", "3"}});
  EXPECT_FALSE(main.transform_8x8);
  EXPECT_TRUE(main.cabac);
  EXPECT_EQ(main.bframes, 3);
  const Config baseline = resolve({{"profile", "baseline"}, {"8x8dct", "on"}, {"bframes", "3"}});
  EXPECT_FALSE(baseline.transform_8x8 || baseline.cabac || baseline.weighted_p || baseline.weighted_b);
  EXPECT_EQ(baseline.bframes, 0);
}

TEST(Settings, Levels) {
  EXPECT_EQ(resolve({{"level", "4.1"}}).level, 41);
  EXPECT_EQ(resolve({{"level", "41"}}).level, 41);
  EXPECT_EQ(resolve({{"level", "4"}}).level, 40);
  EXPECT_EQ(resolve({{"level", "auto"}}).level, resolve({}).level);
  for (const char* bad : {"4.3", "4.15", "43", "0", "7"}) EXPECT_NE(refusal({{"level", bad}}), "accepted") << bad;
}

TEST(Settings, StructureIsCutToWhatCanBeUsed) {
  EXPECT_EQ(resolve({{"bframes", "16"}, {"level", "5"}}).bframes, 15);
  EXPECT_EQ(resolve({{"ref", "16"}, {"level", "5"}}).refs, kMaxRefs);
  EXPECT_EQ(resolve({{"keyint", "1"}}).bframes, 0);
  EXPECT_EQ(resolve({{"keyint", "infinite"}}).keyint, 1 << 30);
}

TEST(Settings, Deblock) {
  const auto deblock = [](const char* text) {
    const Config config = resolve({{"deblock", text}});
    return std::tuple(config.deblock, config.deblock_alpha, config.deblock_beta);
  };
  EXPECT_EQ(deblock("-1:2"), std::tuple(true, -1, 2));
  EXPECT_EQ(deblock("6,-6"), std::tuple(true, 6, -6));
  EXPECT_EQ(deblock("-3"), std::tuple(true, -3, -3));
  EXPECT_EQ(deblock("0"), std::tuple(true, 0, 0));
  EXPECT_EQ(deblock("off"), std::tuple(false, -1, -1));
  EXPECT_NE(refusal({{"deblock", "0:7"}}), "accepted");
}

class DeviceSetting : public testing::Test {
 protected:
  static constexpr const char* kVariable = "WARPENC_DEVICE";

  void SetUp() override {
    if (const char* value = std::getenv(kVariable)) saved_ = value;
    unsetenv(kVariable);
  }
  void TearDown() override { saved_ ? setenv(kVariable, saved_->c_str(), 1) : unsetenv(kVariable); }

 private:
  std::optional<std::string> saved_;
};

TEST_F(DeviceSetting, Names) {
  EXPECT_EQ(resolve({}).device, DeviceKind::kAuto);
  EXPECT_EQ(resolve({{"device", "check"}}).device, DeviceKind::kCheck);
  EXPECT_EQ(resolve({{"device", "cuda:3"}}).device, DeviceKind::kCuda);
  EXPECT_EQ(resolve({{"device", "cuda:3"}}).device_index, 3);
  for (const char* bad : {"cuda:", "cuda:-1", "cpu:0"}) EXPECT_NE(refusal({{"device", bad}}), "accepted") << bad;
}

TEST_F(DeviceSetting, TheEnvironmentStandsInForAuto) {
  setenv(kVariable, "cuda:1", 1);
  EXPECT_EQ(resolve({}).device_index, 1);
  EXPECT_EQ(resolve({{"device", "auto"}}).device, DeviceKind::kCuda);
  EXPECT_EQ(resolve({{"device", "cpu"}}).device, DeviceKind::kCpu);
  setenv(kVariable, "gpu", 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "WARPENC_DEVICE \"gpu\"", refusal({}));
  setenv(kVariable, "", 1);
  EXPECT_EQ(resolve({}).device, DeviceKind::kAuto);
}

TEST(Settings, TheManualHasARowForEveryKey) {
  const std::ifstream file(WARPENC_SOURCE_DIR "/docs/settings.md");
  if (!file && !std::ifstream(WARPENC_SOURCE_DIR "/CMakeLists.txt")) GTEST_SKIP() << "the source tree is not here";
  std::ostringstream manual;
  manual << file.rdbuf();
  for (const Key& key : keys()) {
    EXPECT_NE(manual.str().find(std::string("\n| `") + key.info.key + "` |"), std::string::npos) << key.info.key;
  }
}

}  // namespace
}  // namespace warpenc::settings
