// What only MPEG-4 has: decoders that may drift, its own clock and levels, and skips that bind B-frames.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "tests/conformance/random_case.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/xvid/decoder.h"

namespace warpenc::test {
namespace {

double luma_psnr(const std::vector<Picture>& a, const std::vector<Picture>& b) {
  double error = 1e-9;
  for (size_t i = 0; i < a.size(); ++i) error += static_cast<double>(squared_error(a[i], b.at(i), 0));
  return 10 * std::log10(255.0 * 255 * a[0].width * a[0].height * static_cast<double>(a.size()) / error);
}

const AVCodecContext& read_headers(FfmpegDecoder& decoder, const Stream& stream) {
  EXPECT_TRUE(same_pictures(decoder.decode_all(stream.packets), stream.reconstructions));
  return decoder.context();
}

// Its transform is the only thing that differs.
testing::AssertionResult xvid_agrees(const Stream& stream, const Clip& clip) {
  std::vector<Picture> pictures;
  xvid::Decoder decoder(clip.width, clip.height,
                        [&](const auto& samples) { pictures.emplace_back(clip.width, clip.height).samples = samples; });
  for (const Packet& packet : stream.packets) decoder.decode(packet.bytes);
  decoder.flush();
  return same_pictures(pictures, FfmpegDecoder(FfmpegDecoder::Mode::kAsXvid).decode_all(stream.packets));
}

WARPENC_BACKEND_SUITE(Mpeg4, "cpu_mpeg4", "cuda_mpeg4");

TEST_P(Mpeg4, EveryQuantiserOfBothKindsIsTheOneAskedFor) {
  for (uint32_t qp = 1; qp <= 31; ++qp) {
    for (const char* mpeg : {"on", "off"}) {
      const Stream stream =
          encode({Content::kObjects, 64, 48, 5, qp}, on_backend({{"qp", std::to_string(qp)}, {"mpeg-quant", mpeg}}));
      ASSERT_TRUE(decodes_exactly(stream)) << "qp " << qp << ", mpeg-quant " << mpeg;
      EXPECT_EQ(stream.packets.at(1).type, WARPENC_PICTURE_P);
      EXPECT_EQ(stream.packets.at(1).qp, qp);
    }
  }
}

TEST_P(Mpeg4, TheLargestLevelsDoNotOverflow) {
  for (const Clip& clip : {Clip{Content::kNoise, 256, 256, 3}, Clip{Content::kCheckerboard, 256, 256, 3, 0},
                           Clip{Content::kCheckerboard, 256, 256, 3, 7}}) {
    for (const char* mpeg : {"on", "off"}) {
      EXPECT_TRUE(decodes_exactly(encode(clip, on_backend({{"qp", "1"}, {"mpeg-quant", mpeg}})))) << clip;
    }
  }
}

// A coarse step rounds white up to a DC of as much as 2047, from which the finest step predicts 256. Black is 0.
TEST_P(Mpeg4, BlackBelowCoarserWhiteTakesTheLongestDcCode) {
  constexpr int kColumns = 20;
  const Clip clip{Content::kFlat, 16 * kColumns, 32, 1};
  Picture picture(clip.width, clip.height);
  std::ranges::fill(picture.samples, 0);
  for (int plane = 0; plane < 3; ++plane) {
    const int size = plane == 0 ? 16 : 8;
    for (int y = 0; y < size; ++y) std::fill_n(picture.row(plane, y) + (kColumns - 2) * size, size, 255);
  }
  std::vector<int8_t> offsets(kColumns, 0);
  offsets.insert(offsets.end(), kColumns, -51);
  warpenc_frame frame = picture.frame(0);
  frame.qp_offsets = offsets.data();
  for (int qp = 5; qp <= 31; ++qp) {
    Recorder recorder(clip, on_backend({{"qp", std::to_string(qp)}}));
    recorder.send(frame);
    const Stream stream = recorder.finish();
    ASSERT_TRUE(decodes_exactly(stream)) << "qp " << qp;
    EXPECT_TRUE(xvid_agrees(stream, clip)) << "qp " << qp;
  }
}

TEST_P(Mpeg4, FfmpegStaysCloseOverAWholeGop) {
  const Clip clip{Content::kSlowPan, 90, 70, 250};
  const std::vector<Picture> source = clip.pictures();
  for (const char* qp : {"2", "8"}) {
    for (const char* profile : {"simple", "advanced-simple"}) {
      SCOPED_TRACE(testing::Message() << "qp " << qp << ", " << profile);
      const Stream stream = encode_pictures(source, on_backend({{"qp", qp}, {"profile", profile}, {"scenecut", "0"}}));
      ASSERT_EQ(keyframes(stream).size(), 1U);
      const double own = luma_psnr(source, stream.reconstructions);
      const std::vector<Picture> usual = FfmpegDecoder(FfmpegDecoder::Mode::kDefault).decode_all(stream.packets);
      EXPECT_NEAR(luma_psnr(source, usual), own, 0.1);
      EXPECT_TRUE(same_pictures(
          FfmpegDecoder(FfmpegDecoder::Mode::kDefault, MKTAG('x', 'v', 'i', 'd')).decode_all(stream.packets), usual));
    }
  }
}

TEST_P(Mpeg4, XvidAgreesOnRandomCases) {
  for_random_cases(500'000, 60, true, [](const Clip& clip, const Options& options) {
    EXPECT_TRUE(xvid_agrees(encode(clip, on_backend(options)), clip));
  });
}

TEST_P(Mpeg4, AFlashBetweenEqualAnchorsIsNotSkipped) {
  std::vector<Picture> pictures(9, Clip{Content::kSlowPan, 96, 64, 1}.picture(0));
  for (int y = 16; y < 32; ++y) std::fill_n(pictures[6].row(0, y) + 32, 16, 250);
  const Stream stream = encode_pictures(pictures, on_backend({{"qp", "6"}, {"scenecut", "0"}}));
  EXPECT_TRUE(decodes_exactly(stream));
  EXPECT_NEAR(stream.reconstructions[6].row(0, 24)[40], 250, 10);
  const auto still = std::ranges::find(stream.packets, 2, &Packet::frame_index);
  EXPECT_EQ(still->type, WARPENC_PICTURE_B);
  EXPECT_LE(still->size, 10U) << "where nothing moves, a B-frame is its header";
}

TEST_P(Mpeg4, TheClockHoldsEveryRateOrComesClose) {
  for (const auto& [num, den] :
       {std::pair{25, 1}, {30000, 1001}, {120000, 1001}, {105611, 500}, {1000000, 33333}, {99999, 99998}}) {
    FfmpegDecoder decoder;
    const Options options{{"fps", std::to_string(num) + "/" + std::to_string(den)}, {"bframes", "15"}};
    const AVRational rate =
        read_headers(decoder, encode({Content::kSlowPan, 48, 32, 40}, on_backend(options))).framerate;
    EXPECT_NEAR(av_q2d(rate) * den / num, 1, num <= 65535 ? 1e-15 : 2e-5) << num << "/" << den;
  }
  for (const char* fps : {"1", "1/2", "0.001", "999/1000", "65535", "1000000"}) {
    EXPECT_TRUE(decodes_exactly(
        encode({Content::kSlowPan, 48, 32, 120}, on_backend({{"fps", fps}, {"bframes", "15"}, {"keyint", "100"}}))))
        << fps;
  }
}

TEST_P(Mpeg4, TheHeadersCarryShapeAndColour) {
  const Options tags{{"colorprim", "bt470bg"}, {"transfer", "bt709"}, {"colormatrix", "smpte170m"}, {"range", "full"}};
  for (const auto& [sar, expected] :
       {std::pair{"40:33", AVRational{40, 33}}, {"64:45", {64, 45}}, {"1000:999", {1, 1}}, {"999:1", {255, 1}}}) {
    FfmpegDecoder decoder;
    const AVCodecContext& read =
        read_headers(decoder, encode({Content::kFlat, 32, 320, 1}, on_backend(with(tags, {{"sar", sar}}))));
    EXPECT_EQ(av_cmp_q(read.sample_aspect_ratio, expected), 0) << sar;
    EXPECT_EQ(read.color_primaries, AVCOL_PRI_BT470BG);
    EXPECT_EQ(read.color_trc, AVCOL_TRC_BT709);
    EXPECT_EQ(read.colorspace, AVCOL_SPC_SMPTE170M);
    EXPECT_EQ(read.color_range, AVCOL_RANGE_JPEG);
  }
}

TEST_P(Mpeg4, LevelsFitOrWarn) {
  struct Case {
    int width;
    int height;
    Options options;
    int profile;
    int level;
    const char* warning;
  };
  for (const Case& each :
       {Case{720, 576, {}, 15, 5, nullptr},
        {352, 288, {{"bitrate", "1000"}}, 15, 5, nullptr},
        {352, 288, {{"bitrate", "1000"}, {"vbv-bufsize", "1000"}}, 15, 7, nullptr},
        {640, 480, {{"profile", "simple"}, {"bitrate", "1000"}, {"vbv-bufsize", "1000"}}, 0, 4, nullptr},
        {1280, 720, {{"profile", "simple"}}, 0, 6, nullptr},
        {352, 288, {{"level", "1"}}, 15, 3, "level 1 allows 99 macroblocks in a picture"},
        {1920, 1080, {}, 15, 5, "allows 1620 macroblocks in a picture, and 1920x1080 has 8160"}}) {
    SCOPED_TRACE(each.width);
    const Stream stream = encode({Content::kFlat, each.width, each.height, 1}, on_backend(each.options));
    FfmpegDecoder decoder;
    const AVCodecContext& read = read_headers(decoder, stream);
    EXPECT_EQ(std::pair(read.profile, read.level), std::pair(each.profile, each.level));
    EXPECT_EQ(std::pair(stream.info.profile, stream.info.level), std::pair(each.profile, each.level));
    ASSERT_EQ(stream.warnings.size(), each.warning != nullptr);
    if (each.warning == nullptr) continue;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, each.warning, stream.warnings[0]);
  }
}

TEST_P(Mpeg4, SimpleProfileHasNoLaterTools) {
  const Clip clip{Content::kObjects, 64, 48, 9};
  const Stream stream = encode(clip, on_backend({{"profile", "simple"}}));
  EXPECT_EQ(std::ranges::count(stream.packets, WARPENC_PICTURE_B, &Packet::type), 0);
  EXPECT_TRUE(
      same_bytes(encode(clip, on_backend({{"profile", "simple"}, {"qpel", "on"}, {"mpeg-quant", "on"}})), stream));
  EXPECT_EQ(std::ranges::count(encode(clip, on_backend()).packets, WARPENC_PICTURE_B, &Packet::type), 6);
}

TEST_P(Mpeg4, SeiMessagesAreRefused) {
  const Clip clip{Content::kFlat, 16, 16, 1};
  const Picture picture = clip.picture(0);
  const warpenc_sei message{5, nullptr, 0};
  warpenc_frame frame = picture.frame(0);
  frame.sei = &message;
  frame.sei_count = 1;
  EXPECT_THROW(Recorder(clip, on_backend()).send(frame), Error);
}

TEST_P(Mpeg4, QuarterSamplesSaveBitsOnASlowPan) {
  const Clip clip{Content::kSlowPan, 160, 96, 13};
  const auto size = [&](const char* qpel) { return encode(clip, on_backend({{"qp", "3"}, {"qpel", qpel}})).size(); };
  EXPECT_LT(size("on"), size("off"));
}

}  // namespace
}  // namespace warpenc::test
