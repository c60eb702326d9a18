// Bitrates and buffers.
#include <gtest/gtest.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "tests/conformance/buffer_model.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

constexpr int kFps = 30;
constexpr int kFillerUnit = 12;

Options at_30_fps(const Options& options) { return with({{"fps", "30"}, {"preset", "veryfast"}}, options); }

Options buffered(int kilobits, int buffer, const Options& options = {}) {
  return at_30_fps(with({{"vbv-maxrate", std::to_string(kilobits)}, {"vbv-bufsize", std::to_string(buffer)}}, options));
}

Options constant_rate(int kilobits, int buffer, const Options& options = {}) {
  return buffered(kilobits, buffer, with({{"bitrate", std::to_string(kilobits)}}, options));
}

std::vector<Picture> joined(const std::vector<Clip>& clips) {
  std::vector<Picture> all;
  for (const Clip& clip : clips) std::ranges::move(clip.pictures(), std::back_inserter(all));
  return all;
}

// Ten seconds.
std::vector<Picture> scenes() {
  return joined({{Content::kObjects, 160, 96, 80, 1},
                 {Content::kSlowPan, 160, 96, 60},
                 {Content::kNoise, 160, 96, 10},
                 {Content::kFastPan, 160, 96, 50},
                 {Content::kObjects, 160, 96, 100, 2}});
}

bool has_filler(const Packet& packet) {
  const bool mpeg4 = packet.bytes[2] == 1;
  return mpeg4 ? !std::ranges::search(packet.bytes, std::vector<uint8_t>{0, 0, 1, 0xC3}).empty()
               : std::ranges::count(nal_types(packet), kFillerUnit) > 0;
}

WARPENC_CODEC_SUITE(Rate);
WARPENC_BACKEND_SUITE(H264Rate, "cpu", "cuda");

// Its bits go to the picture, and not to chroma's noise, whose QP is far lower.
TEST_P(H264Rate, LiveVideoKeepsMovingUnderHeavyNoise) {
  const std::vector<Picture> clean = Clip{Content::kSlowPan, 320, 176, 24}.pictures();
  std::vector<Picture> noisy = clean;
  for (int index = 4; index < 24; ++index) {
    const Picture noise = Clip{Content::kNoise, 320, 176, 24}.picture(index);
    std::ranges::transform(clean[index].samples, noise.samples, noisy[index].samples.begin(),
                           [](int sample, int random) { return std::clamp(sample + (random - 128) / 2, 0, 255); });
  }
  const Stream stream = encode_pictures(noisy, on_backend(constant_rate(180, 6, {{"tune", "zerolatency"}})));
  EXPECT_TRUE(arrives_in_time(stream.packets, {180, 6}));
  EXPECT_LT(squared_error(stream.reconstructions[23], clean[23], 0), squared_error(clean[3], clean[23], 0) / 2);
}

TEST_P(Rate, NoiseAfterBlackNeverBreaksTheBuffer) {
  const std::vector<Picture> pictures = joined({{Content::kFlat, 640, 360, 30}, {Content::kNoise, 640, 360, 60}});
  for (const auto& [kilobits, buffer] : {std::pair{300, 150}, {1000, 33}}) {
    SCOPED_TRACE(kilobits);
    const Stream stream = encode_pictures(pictures, on_backend(constant_rate(kilobits, buffer)));
    EXPECT_EQ(stream.packets.size(), pictures.size());
    EXPECT_TRUE(arrives_in_time(stream.packets, {1.0 * kilobits, 1.0 * buffer}));
    EXPECT_TRUE(decodes_exactly(stream));
  }
  const Stream coarsest =
      encode({Content::kNoise, 640, 360, 10}, on_backend(at_30_fps({{"qp", is_mpeg4() ? "31" : "51"}})));
  EXPECT_FALSE(arrives_in_time(coarsest.packets, {300, 150}));
}

TEST_P(Rate, EveryBufferHoldsAndIsUsed) {
  const std::vector<Picture> pictures = scenes();
  for (const int frames : {1, 3, 8, 30, 60}) {
    SCOPED_TRACE(frames);
    const int buffer = 150 * frames / kFps;
    const Stream stream = encode_pictures(pictures, on_backend(constant_rate(150, buffer)));
    EXPECT_TRUE(arrives_in_time(stream.packets, {150, 1.0 * buffer}));
    EXPECT_GT(kilobits_of(stream.packets), (frames < kFps ? 0.75 : 0.95) * 1500);
    EXPECT_TRUE(decodes_exactly(stream));
  }
}

// The lags change with the groups' lengths, and the pools must hold whatever they leave in flight.
TEST_P(Rate, RunsOfShortAndLongGroupsGiveTheSameBytes) {
  const std::vector<Picture> pictures = scenes();
  const auto encode_with = [&](const Options& options) {
    Recorder recorder({Content::kObjects, 160, 96, 300}, constant_rate(150, 150, with({{"b-adapt", "0"}}, options)));
    for (int i = 0; i < std::ssize(pictures); ++i) {
      warpenc_frame frame = pictures[i].frame(i);
      frame.force_keyframe = i % 130 >= 100 && i % 3 == 0;
      recorder.send(frame);
    }
    return recorder.finish();
  };
  const Stream stream = encode_with(on_backend());
  EXPECT_TRUE(arrives_in_time(stream.packets, {150, 150}));
  EXPECT_TRUE(decodes_exactly(stream));
  EXPECT_TRUE(same_bytes(stream, encode_with(with(on_backend(), {{"device", "cpu"}, {"threads", "1"}}))));
}

TEST_P(Rate, ABufferCapsCrfOnlyWhereItMust) {
  const std::vector<Picture> pictures = scenes();
  const Stream free = encode_pictures(pictures, on_backend(at_30_fps({})));
  ASSERT_FALSE(arrives_in_time(free.packets, {100, 100}));
  EXPECT_TRUE(arrives_in_time(encode_pictures(pictures, on_backend(buffered(100, 100))).packets, {100, 100}));
  const Stream roomy = encode_pictures(pictures, on_backend(buffered(9000, 9000)));
  EXPECT_NEAR(kilobits_of(roomy.packets) / kilobits_of(free.packets), 1, 0.05);
}

TEST_P(Rate, OnePassMeetsItsBitrate) {
  const std::vector<Picture> pictures = scenes();
  for (const int kilobits : {150, 500}) {
    const Stream stream = encode_pictures(pictures, on_backend(at_30_fps({{"bitrate", std::to_string(kilobits)}})));
    EXPECT_NEAR(kilobits_of(stream.packets) / (10 * kilobits), 1, 0.05) << kilobits;
  }
}

TEST_P(Rate, BitsFollowTheTimestamps) {
  const Clip clip{Content::kObjects, 160, 96, 150};
  Recorder recorder(clip, on_backend(constant_rate(300, 300, {{"timebase", "1/60"}, {"bframes", "3"}})));
  // 90 frames in 1.5 s, and then 60 in 6 s.
  for (int i = 0; i < clip.frames; ++i) recorder.send(clip.picture(i).frame(i < 90 ? i : 90 + 6 * (i - 90)));
  const Stream stream = recorder.finish();
  EXPECT_TRUE(arrives_in_time(stream.packets, {300, 300, 1.0 / 60}));
  EXPECT_NEAR(kilobits_of(stream.packets) / (300 * 7.5), 1, 0.15);
}

TEST_P(Rate, QpStaysWithinItsLimits) {
  for (const char* kilobits : {"5", "20000"}) {
    const Options options = at_30_fps({{"bitrate", kilobits}, {"qpmin", "20"}, {"qpmax", "30"}});
    for (const Packet& packet : encode({Content::kObjects, 96, 64, 30}, on_backend(options)).packets) {
      EXPECT_NEAR(packet.qp, 25, 5) << kilobits << " kb/s, frame " << packet.frame_index;
    }
  }
}

TEST_P(Rate, FillerKeepsAStillPictureAtTheRate) {
  const std::vector<Picture> still(size_t{10} * kFps, Clip{Content::kObjects, 160, 96, 1}.picture(0));
  const Stream filled = encode_pictures(still, on_backend(constant_rate(3000, 3000, {{"filler", "on"}})));
  EXPECT_TRUE(decodes_exactly(filled));
  for (size_t first = 0; first < still.size(); first += kFps) {
    EXPECT_NEAR(kilobits_of(std::span(filled.packets).subspan(first, kFps)), 3000, 150) << "from packet " << first;
  }
  EXPECT_TRUE(std::ranges::none_of(encode_pictures(still, on_backend(constant_rate(3000, 3000))).packets, has_filler));
}

TEST_P(H264Rate, TheSignalledBufferHolds) {
  const std::vector<Picture> pictures = joined({{Content::kCuts, 96, 64, 60}, {Content::kFlat, 96, 64, 60}});
  for (const std::string kind : {"vbr", "cbr"}) {
    for (const int buffer : {8, 64, 256}) {
      SCOPED_TRACE(kind + " " + std::to_string(buffer));
      const Options options = constant_rate(128, buffer, {{"nal-hrd", kind}, {"keyint", "25"}});
      const Stream stream = encode_pictures(pictures, on_backend(options));
      EXPECT_TRUE(keeps_signalled_times(stream.packets, {128, 1.0 * buffer}, kind == "cbr"));
      EXPECT_EQ(std::ranges::any_of(stream.packets, has_filler), kind == "cbr");
      EXPECT_TRUE(decodes_exactly(stream));
    }
  }
}

TEST_P(Rate, ABufferThatNothingFitsGetsAWarningAndEveryFrame) {
  const Stream stream = encode({Content::kObjects, 640, 360, 5}, on_backend(constant_rate(1, 1)));
  EXPECT_EQ(stream.packets.size(), 5U);
  EXPECT_TRUE(decodes_exactly(stream));
  ASSERT_EQ(stream.warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "vbv-maxrate", stream.warnings[0]);
}

TEST_P(Rate, TextAtRestGetsSharpAndThenCostsNothing) {
  std::vector<Picture> pictures = Clip{Content::kText, 1280, 720, 30}.scrolled_by(40);
  for (Picture& page : pictures) {  // A narrow column of it, since the glyphs are far denser than real ones.
    for (int y = 0; y < page.height; ++y) std::fill(page.row(0, y) + 192, page.row(0, y) + page.width, 235);
  }
  pictures.resize(90, Picture(pictures.back()));
  const Stream stream =
      encode_pictures(pictures, on_backend(constant_rate(2000, 67, {{"tune", "zerolatency"}, {"psnr", "on"}})));
  // No I-VOP of this size is small enough, which gets a warning.
  EXPECT_TRUE(arrives_in_time(std::span(stream.packets).subspan(is_mpeg4()), {2000, 67}));
  EXPECT_EQ(std::ranges::count_if(stream.warnings,
                                  [](const std::string& each) { return each.starts_with("frame 0 breaks"); }),
            is_mpeg4());
  const auto error = [&](int frame) { return stream.packets.at(frame).squared_error[0]; };
  EXPECT_LT(error(59), error(29) / 4);
  EXPECT_LE(error(89), error(59));
  // MPEG-4 has no runs of skips: each of the 3,600 macroblocks takes a bit.
  EXPECT_LT(stream.packets.back().size, 400U + (is_mpeg4() ? 3600 / 8 : 0));
}

TEST_P(Rate, AHalvedBitrateSettlesWithinASecond) {
  const Clip clip{Content::kObjects, 160, 96, 180};
  const Options live = constant_rate(300, 30, {{"tune", "zerolatency"}});
  const Options average = at_30_fps({{"bitrate", "300"}});
  for (const Options& options : {live, constant_rate(300, 300), average}) {
    Recorder recorder(clip, on_backend(with(options, {{"scenecut", "0"}})));
    Settings halved{{"bitrate", "150"}};
    if (options.contains("vbv-maxrate"))
      halved.set("vbv-maxrate", 150).set("vbv-bufsize", std::stoi(options.at("vbv-bufsize")) / 2);
    for (int i = 0; i < clip.frames; ++i) {
      if (i == 90) recorder.encoder().reconfigure(halved);
      recorder.send(clip.picture(i).frame(i));
    }
    const Stream stream = recorder.finish();
    EXPECT_EQ(std::ranges::count(stream.packets, 1, &Packet::keyframe), 1);
    EXPECT_NEAR(kilobits_of(std::span(stream.packets).subspan(120)) / 2, 150, options == average ? 35 : 20);
    EXPECT_TRUE(decodes_exactly(stream));
  }
}

}  // namespace
}  // namespace warpenc::test
