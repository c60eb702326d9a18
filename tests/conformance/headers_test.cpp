// What a decoder learns from the parameter sets.
#include <gtest/gtest.h>

#include <string>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

// One flat frame, and the decoder that has read it.
struct Probe {
  Probe(int width, int height, const Options& options) : stream(encode({Content::kFlat, width, height, 1}, options)) {
    EXPECT_TRUE(same_pictures(decoder.decode_all(stream.packets), stream.reconstructions));
    EXPECT_EQ(seen().level, stream.info.level);
  }
  [[nodiscard]] const AVCodecContext& seen() const { return decoder.context(); }

  Stream stream;
  FfmpegDecoder decoder;
};

WARPENC_BACKEND_SUITE(Headers, "cpu", "cuda");

TEST_P(Headers, TheLevelFollowsSizeAndRate) {
  EXPECT_EQ(Probe(1280, 720, on_backend({{"fps", "30"}})).seen().level, 31);
  EXPECT_EQ(Probe(1920, 1080, on_backend({{"fps", "60"}})).seen().level, 42);
}

TEST_P(Headers, ReferencesAreCutToFit) {
  const Probe probe(1920, 1080, on_backend({{"fps", "30"}, {"level", "4.1"}, {"ref", "16"}}));
  EXPECT_EQ(probe.seen().level, 41);
  EXPECT_LE(probe.seen().refs, 4);  // Table A-1: 32,768 macroblocks, at 8,160 a frame.
}

TEST_P(Headers, ALevelThatIsTooLowIsRaised) {
  const Probe probe(1920, 1080, on_backend({{"fps", "60"}, {"level", "3.1"}}));
  EXPECT_EQ(probe.seen().level, 42);
  ASSERT_EQ(probe.stream.warnings.size(), 1U);
  const std::string& warning = probe.stream.warnings[0];
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "3.1", warning);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "macroblock", warning);
}

TEST_P(Headers, Profiles) {
  constexpr int kConstrained = 1 << 9;  // How FFmpeg shows constraint_set1_flag.
  EXPECT_EQ(Probe(32, 32, on_backend({{"profile", "baseline"}})).seen().profile, 66 | kConstrained);
  EXPECT_EQ(Probe(32, 32, on_backend({{"profile", "main"}})).seen().profile, 77);
  EXPECT_EQ(Probe(32, 32, on_backend()).seen().profile, 100);
}

TEST_P(Headers, TheProfileIsTheLowestThatHasThePresetsTools) {
  EXPECT_EQ(Probe(32, 32, on_backend({{"preset", "ultrafast"}})).stream.info.profile, 66);
  EXPECT_EQ(Probe(32, 32, on_backend({{"preset", "ultrafast"}, {"bframes", "2"}})).stream.info.profile, 77);
  EXPECT_EQ(Probe(32, 32, on_backend({{"preset", "superfast"}})).stream.info.profile, 100);
}

TEST_P(Headers, RateAspectAndColour) {
  const Probe probe(32, 32,
                    on_backend({{"fps", "24000/1001"},
                                {"timebase", "1/90000"},
                                {"sar", "64:45"},
                                {"colorprim", "bt2020"},
                                {"transfer", "arib-std-b67"},
                                {"colormatrix", "bt709"},
                                {"range", "full"},
                                {"chromaloc", "topleft"}}));
  EXPECT_EQ(av_cmp_q(probe.seen().framerate, {24000, 1001}), 0);
  EXPECT_EQ(av_cmp_q(probe.seen().sample_aspect_ratio, {64, 45}), 0);
  EXPECT_EQ(probe.seen().color_primaries, AVCOL_PRI_BT2020);
  EXPECT_EQ(probe.seen().color_trc, AVCOL_TRC_ARIB_STD_B67);
  EXPECT_EQ(probe.seen().colorspace, AVCOL_SPC_BT709);
  EXPECT_EQ(probe.seen().color_range, AVCOL_RANGE_JPEG);
  EXPECT_EQ(probe.seen().chroma_sample_location, AVCHROMA_LOC_TOPLEFT);
}

TEST_P(Headers, NothingIsClaimedByDefault) {
  const Probe probe(32, 32, on_backend());
  EXPECT_EQ(probe.seen().sample_aspect_ratio.num, 0);
  EXPECT_EQ(probe.seen().color_primaries, AVCOL_PRI_UNSPECIFIED);
  EXPECT_EQ(probe.seen().colorspace, AVCOL_SPC_UNSPECIFIED);
  EXPECT_NE(probe.seen().color_range, AVCOL_RANGE_JPEG);
}

}  // namespace
}  // namespace warpenc::test
