// Pictures of several slices.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/conformance/openh264_decoder.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

constexpr int kRows = 7;  // Neither 2 nor 3 slices divide them evenly.

int count_slices(const Packet& packet) {
  const std::vector<uint8_t>& bytes = packet.bytes;
  int slices = 0;
  for (size_t i = 3; i < bytes.size(); ++i) {
    const int type = bytes[i] & 31;
    if (bytes[i - 3] == 0 && bytes[i - 2] == 0 && bytes[i - 1] == 1 && (type == 1 || type == 5)) ++slices;
  }
  return slices;
}

// Calls `check` with streams of 2, 3 and one-a-row slices, whose QP varies within a picture.
void for_sliced_streams(const Options& options, const auto& check) {
  for (const int slices : {2, 3, kRows}) {
    for (const Content content : {Content::kObjects, Content::kCuts, Content::kText, Content::kFade}) {
      const Clip clip{content, 144, 16 * kRows - 6, 12, static_cast<uint32_t>(slices)};
      SCOPED_TRACE(testing::Message() << clip << ", " << slices << " slices");
      const Stream stream = encode(clip, with(options, {{"slices", std::to_string(slices)}, {"aq-strength", "2"}}));
      ASSERT_EQ(std::ssize(stream.packets), clip.frames);
      for (const Packet& packet : stream.packets) ASSERT_EQ(count_slices(packet), slices);
      check(stream);
    }
  }
}

WARPENC_BACKEND_SUITE(Slices, "cpu", "cuda");

TEST_P(Slices, FfmpegAgreesWithBothEntropyCoders) {
  for (const char* cabac : {"on", "off"}) {
    SCOPED_TRACE(testing::Message() << "cabac " << cabac);
    int qp_spread = 0;
    int b_frames = 0;
    for_sliced_streams(on_backend({{"cabac", cabac}, {"bframes", "3"}, {"b-adapt", "0"}}), [&](const Stream& stream) {
      ASSERT_TRUE(decodes_exactly(stream));
      FfmpegDecoder decoder;
      decoder.decode_all(stream.packets);
      qp_spread = std::max(qp_spread, decoder.qp_spread());
      for (const Packet& packet : stream.packets) b_frames += packet.type == WARPENC_PICTURE_B ? 1 : 0;
    });
    EXPECT_GE(qp_spread, 4);
    EXPECT_GT(b_frames, 0);
  }
}

TEST_P(Slices, OpenH264AgreesOnBaseline) {
  for_sliced_streams(on_backend({{"profile", "baseline"}}), [](const Stream& stream) {
    EXPECT_TRUE(decodes_exactly(stream));
    EXPECT_TRUE(same_pictures(decode_with_openh264(stream.packets), stream.reconstructions));
  });
}

TEST_P(Slices, ZeroLatencyGivesTheSameBytesOnAnyNumberOfThreads) {
  const Clip clip{Content::kObjects, 64, 512, 8};
  const Options sliced = on_backend({{"tune", "zerolatency"}, {"slices", "8"}});
  const Stream stream = encode(clip, with(sliced, {{"threads", "1"}}));
  EXPECT_EQ(count_slices(stream.packets.back()), 8);
  EXPECT_TRUE(decodes_exactly(stream));
  EXPECT_TRUE(same_bytes(encode(clip, with(sliced, {{"threads", "7"}})), stream));
}

TEST_P(Slices, ALiveFrameHasMoreAfterALargeOneUnlessTheyAreCounted) {
  const Clip flat{Content::kFlat, 512, 480, 1};
  const Clip noise{Content::kNoise, 512, 480, 2};
  const std::vector pictures{flat.picture(0), flat.picture(0), noise.picture(0), noise.picture(1)};
  const auto counts = [&](const Options& options) {
    const Stream stream = encode_pictures(
        pictures, with(on_backend({{"preset", "veryfast"}, {"tune", "zerolatency"}, {"scenecut", "0"}}), options));
    EXPECT_TRUE(decodes_exactly(stream));
    std::vector<int> slices(stream.packets.size());
    std::ranges::transform(stream.packets, slices.begin(), count_slices);
    return slices;
  };
  EXPECT_EQ(counts({}), (std::vector{2, 1, 1, 4}));
  EXPECT_EQ(counts({{"slices", "2"}}), (std::vector{2, 2, 2, 2}));
}

TEST_P(Slices, CountFollowsTheTuneTheRowsAndTheLevel) {
  const auto slices = [](int rows, const Options& options) {
    return count_slices(encode({Content::kFlat, 96, 16 * rows, 1}, on_backend(options)).packets.at(0));
  };
  EXPECT_EQ(slices(20, {}), 1);
  EXPECT_EQ(slices(20, {{"slices", "0"}}), 1);
  EXPECT_EQ(slices(159, {{"tune", "zerolatency"}}), 1);
  EXPECT_EQ(slices(240, {{"tune", "zerolatency"}, {"slices", "0"}}), 3);
  EXPECT_EQ(slices(240, {{"tune", "zerolatency"}, {"slices", "1"}}), 1);
  EXPECT_EQ(slices(20, {{"slices", "100"}}), 20);
  EXPECT_EQ(slices(20, {{"slices", "100"}, {"level", "3"}}), 6 * 20 / 22);
  EXPECT_EQ(slices(20, {{"slices", "100"}, {"level", "4"}}), 6 * 20 / 60);
  EXPECT_EQ(slices(21, {{"slices", "100"}, {"level", "4.1"}}), 6 * 21 / 24);
  EXPECT_EQ(slices(20, {{"slices", "100"}, {"level", "4"}, {"profile", "baseline"}}), 20);
}

}  // namespace
}  // namespace warpenc::test
