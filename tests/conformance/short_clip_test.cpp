// A clip of a few seconds ends on its bitrate, wherever its burst falls.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "tests/conformance/buffer_model.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

constexpr int kKilobits = 100;
constexpr int kBurstFrames = 12;
const Options kAtBitrate{{"fps", "25"}, {"preset", "veryfast"}, {"bitrate", std::to_string(kKilobits)}};

// Two and four seconds, with noise at the start, in the middle or at the end.
void for_each_burst(const auto& check) {
  for (const int frames : {50, 100}) {
    for (const int start : {0, frames / 2, frames - kBurstFrames}) {
      SCOPED_TRACE(testing::Message() << "from frame " << start << " of " << frames);
      std::vector<Picture> pictures = Clip{Content::kObjects, 128, 80, frames}.pictures();
      for (int index = start; index < start + kBurstFrames; ++index) {
        const Picture noise = Clip{Content::kNoise, 128, 80, 0}.picture(index);
        std::vector<uint8_t>& samples = pictures[index].samples;
        std::ranges::transform(samples, noise.samples, samples.begin(), [](int a, int b) { return (2 * a + b) / 3; });
      }
      check(pictures);
    }
  }
}

double share_of_bitrate(const Stream& stream) {
  return kilobits_of(stream.packets) / (kKilobits * static_cast<double>(stream.packets.size()) / 25);
}

WARPENC_CODEC_SUITE(ShortClips);

TEST_P(ShortClips, OnePassEndsWithin85To105Percent) {
  const Options buffered{{"vbv-bufsize", std::to_string(kKilobits)}};
  for (const Options& options : {Options{}, {{"tune", "zerolatency"}}, buffered, with(buffered, {{"filler", "on"}})}) {
    SCOPED_TRACE(testing::PrintToString(options));
    for_each_burst([&](const std::vector<Picture>& pictures) {
      const Stream stream = encode_pictures(pictures, on_backend(with(kAtBitrate, options)));
      EXPECT_NEAR(share_of_bitrate(stream), 0.95, 0.1);
      EXPECT_TRUE(decodes_exactly(stream));
    });
  }
}

TEST_P(ShortClips, TwoPassesEndWithinThreePercent) {
  for_each_burst([&](const std::vector<Picture>& pictures) {
    const Options options = on_backend(kAtBitrate);
    const std::string text = encode_pictures(pictures, with(options, {{"pass", "1"}, {kPassText, ""}})).pass_text;
    const Stream stream = encode_pictures(pictures, with(options, {{"pass", "2"}, {kPassText, text}}));
    EXPECT_NEAR(share_of_bitrate(stream), 1, 0.03);
    EXPECT_TRUE(decodes_exactly(stream));
  });
}

}  // namespace
}  // namespace warpenc::test
