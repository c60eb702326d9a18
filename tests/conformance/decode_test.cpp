// Outside decoders must show exactly what the encoder reconstructed.
#include <gtest/gtest.h>

#include <string>

#include "tests/conformance/openh264_decoder.h"
#include "tests/conformance/random_case.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

WARPENC_CODEC_SUITE(Decode);
WARPENC_BACKEND_SUITE(H264Decode, "cpu", "cuda");

TEST_P(H264Decode, OpenH264AgreesOnBaseline) {
  for_random_cases(100'000, 60, is_mpeg4(), [](const Clip& clip, const Options& options) {
    const Stream stream = encode(clip, on_backend(with(options, {{"profile", "baseline"}})));
    EXPECT_TRUE(same_pictures(decode_with_openh264(stream.packets), stream.reconstructions));
  });
}

TEST_P(H264Decode, EveryQpWithBothEntropyCoders) {
  for (uint32_t qp = 1; qp <= 51; ++qp) {
    for (const char* cabac : {"on", "off"}) {
      const Options options{{"qp", std::to_string(qp)}, {"cabac", cabac}};
      ASSERT_TRUE(decodes_exactly(encode({Content::kObjects, 64, 48, 5, qp}, on_backend(options))))
          << "qp " << qp << ", cabac " << cabac;
    }
  }
}

TEST_P(Decode, QpVariesWithinAPictureUnderCrfOnly) {
  const auto qp_spread = [](const Options& options) {
    FfmpegDecoder decoder;
    decoder.decode_all(encode({Content::kObjects, 160, 96, 9}, on_backend(options)).packets);
    return decoder.qp_spread();
  };
  EXPECT_GE(qp_spread({{"crf", "23"}}), 4);
  EXPECT_EQ(qp_spread({{"qp", "30"}}), 0);
}

TEST_P(Decode, ExtremeShapes) {
  const int longest = is_mpeg4() ? 8190 : 8192;
  for (const auto& [width, height] : {std::pair{2, 2}, {longest, 2}, {2, longest}, {longest, 16}, {16, 4320}}) {
    const Clip clip{Content::kFastPan, width, height, 4};
    EXPECT_TRUE(decodes_exactly(encode(clip, on_backend()))) << clip;
  }
}

TEST_P(Decode, LargestSizes) {
  if (!is_long_run()) GTEST_SKIP() << "part of the check-long target";
  for (const auto& [width, height] : {std::pair{8190, 4320}, {4320, 8190}}) {
    const Clip clip{Content::kObjects, width, height, 3};
    EXPECT_TRUE(decodes_exactly(encode(clip, on_backend({{"preset", "veryfast"}})))) << clip;
  }
}

// An encoder could agree with every decoder on the wrong picture.
TEST_P(Decode, PicturesAreCloseToTheInputAndReportTheirError) {
  for (int content = 0; content < kContentCount; ++content) {
    const Clip clip{static_cast<Content>(content), 70, 50, 10};
    SCOPED_TRACE(clip);
    const Stream stream = encode(clip, on_backend({{"qp", is_mpeg4() ? "1" : "10"}, {"psnr", "on"}}));
    ASSERT_TRUE(decodes_exactly(stream));
    for (const Packet& packet : stream.packets) {
      const Picture source = clip.picture(static_cast<int>(packet.frame_index));
      for (int plane = 0; plane < 3; ++plane) {
        const uint64_t error = squared_error(source, stream.reconstructions[packet.frame_index], plane);
        const uint64_t samples = source.plane_width(plane) * source.plane_height(plane);
        EXPECT_EQ(packet.squared_error[plane], error) << "frame " << packet.frame_index << ", plane " << plane;
        EXPECT_LE(error, 16 * samples) << "below 36 dB in frame " << packet.frame_index << ", plane " << plane;
      }
    }
  }
}

TEST_P(Decode, MotionSearchFollowsAFastPan) {
  const Clip clip{Content::kFastPan, 480, 272, 4};
  const Stream stream =
      encode(clip, on_backend({{"qp", is_mpeg4() ? "6" : "26"}, {"bframes", "0"}, {"preset", "veryfast"}}));
  ASSERT_TRUE(decodes_exactly(stream));
  // At most a sixth of each picture is new, and a search that loses the pan pays for all of it.
  for (int i = 1; i < clip.frames; ++i) EXPECT_LT(stream.packets[i].size, stream.packets[0].size / 2) << "frame " << i;
}

}  // namespace
}  // namespace warpenc::test
