// Tools that only save bits: a stream decodes just as well when they do nothing.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

double bytes_after_first(const Stream& stream) { return static_cast<double>(stream.size() - stream.packets[0].size); }

double luma_error(const std::vector<Picture>& a, const std::vector<Picture>& b) {
  uint64_t sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += squared_error(a[i], b.at(i), 0);
  return static_cast<double>(sum);
}

std::vector<Picture> with_noise(std::vector<Picture> pictures, int strength) {
  Random random(1);
  for (Picture& picture : pictures) {
    for (uint8_t& sample : picture.samples) sample = std::clamp(sample + random.between(-strength, strength), 0, 255);
  }
  return pictures;
}

WARPENC_BACKEND_SUITE(Savings, "cpu", "cuda");

TEST_P(Savings, WeightsFollowAFade) {
  const std::vector<Picture> pictures = Clip{Content::kFade, 192, 128, 16}.pictures();
  const Options options = on_backend({{"qp", "26"}, {"bframes", "0"}, {"scenecut", "0"}});
  const Stream weighted = encode_pictures(pictures, with(options, {{"weightp", "1"}}));
  const Stream plain = encode_pictures(pictures, with(options, {{"weightp", "0"}}));
  ASSERT_TRUE(decodes_exactly(weighted));
  EXPECT_LT(bytes_after_first(weighted) / bytes_after_first(plain), 0.75);
  EXPECT_LT(luma_error(weighted.reconstructions, pictures) / luma_error(plain.reconstructions, pictures), 1.1);
}

TEST_P(Savings, TheTemporalFilterLeavesNoiseOut) {
  const std::vector<Picture> scene = Clip{Content::kObjects, 192, 128, 17}.scrolled_by(0);
  const std::vector<Picture> input = with_noise(scene, 6);
  const Options options = on_backend({{"crf", "20"}, {"psnr", "on"}});
  const Stream filtered = encode_pictures(input, with(options, {{"temporal-filter", "on"}}));
  const Stream plain = encode_pictures(input, with(options, {{"temporal-filter", "off"}}));
  ASSERT_TRUE(decodes_exactly(filtered));
  EXPECT_LT(static_cast<double>(filtered.size()) / plain.size(), 0.9);
  EXPECT_LT(luma_error(filtered.reconstructions, scene), luma_error(plain.reconstructions, scene));
  for (const Packet& packet : filtered.packets) {
    const int64_t frame = packet.frame_index;
    for (int plane = 0; plane < 3; ++plane) {
      EXPECT_EQ(packet.squared_error[plane], squared_error(input[frame], filtered.reconstructions[frame], plane))
          << "frame " << frame << ", plane " << plane;
    }
  }
}

TEST_P(Savings, StaticTextIsPaidForOnce) {
  const std::vector<Picture> pictures = Clip{Content::kText, 320, 240, 30}.scrolled_by(0);
  for (const Options& options : {Options{}, {{"preset", "veryfast"}}, {{"qp", "26"}}, {{"tune", "zerolatency"}}}) {
    SCOPED_TRACE(testing::PrintToString(options));
    const Stream stream = encode_pictures(pictures, on_backend(options));
    ASSERT_TRUE(decodes_exactly(stream));
    EXPECT_LT(bytes_after_first(stream) / stream.packets[0].size, 0.05);  // All 29 frames together.
  }
}

TEST_P(Savings, AnOutlineThatChangesItsShapeIsCopiedPieceByPiece) {
  std::vector<Picture> pictures = Clip{Content::kFlat, 192, 128, 9}.pictures();
  for (int i = 0; i < std::ssize(pictures); ++i) {
    const int radius = 50 + 3 * i;
    for (int y = 0; y < 128; ++y) {
      for (int x = 0; x < 192; ++x) {
        const int across = 45 * (x - 90 - i);
        const int down = radius * (y - 60 - i);
        if (across * across + down * down < 45 * 45 * radius * radius) pictures[i].row(0, y)[x] = 235;
      }
    }
  }
  const Stream stream = encode_pictures(pictures, on_backend({{"qp", "20"}}));
  ASSERT_TRUE(decodes_exactly(stream));
  EXPECT_LT(bytes_after_first(stream) / stream.packets[0].size, 1.4);  // Descent alone takes 2.1.
}

TEST_P(Savings, LongScrollsAreFollowed) {
  const Clip clip{Content::kText, 256, 600, 4};
  for (const char* preset : {"veryfast", "medium"}) {
    for (const int lines : {100, -100}) {
      SCOPED_TRACE(testing::Message() << preset << ", " << lines << " lines a frame");
      const Options options{{"preset", preset}, {"qp", "26"}, {"bframes", "0"}};
      const Stream stream = encode_pictures(clip.scrolled_by(lines), on_backend(options));
      ASSERT_TRUE(decodes_exactly(stream));
      // A sixth of each picture is new.
      for (int i = 1; i < clip.frames; ++i) EXPECT_LT(stream.packets[i].size, stream.packets[0].size / 4) << i;
    }
  }
}

}  // namespace
}  // namespace warpenc::test
