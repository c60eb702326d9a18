// Where keyframes and I-frames fall.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using Frames = std::vector<int64_t>;

// Each letter is a frame, and names its scene: a slow pan over a texture of its own.
std::vector<Picture> film(const std::string& scenes) {
  std::vector<Picture> pictures;
  for (const char scene : scenes) {
    const Clip clip{Content::kSlowPan, 128, 96, 0, static_cast<uint32_t>(scene)};
    pictures.push_back(clip.picture(static_cast<int>(pictures.size())));
  }
  return pictures;
}

std::string shot(char scene, size_t frames) { return std::string(frames, scene); }  // NOLINT: braces would be a list.

Frames frames_where(const Stream& stream, bool (*holds)(const Packet&)) {
  Frames frames;
  for (const Packet& packet : stream.packets) {
    if (holds(packet)) frames.push_back(packet.frame_index);
  }
  return frames;
}

Frames intra_frames(const Stream& stream) {
  return frames_where(stream, [](const Packet& packet) { return packet.type == WARPENC_PICTURE_I; });
}

int64_t longest_keyframe_interval(const Stream& stream) {
  Frames starts = keyframes(stream);
  starts.push_back(std::ssize(stream.packets));
  int64_t longest = starts[0];
  for (size_t i = 1; i < starts.size(); ++i) longest = std::max(longest, starts[i] - starts[i - 1]);
  return longest;
}

WARPENC_CODEC_SUITE(FrameTypes);

// The places cover a whole group and both of its edges.
TEST_P(FrameTypes, ACutGetsAnIdrOnItsFrame) {
  for (const Options& structure : {Options{{"bframes", "7"}},
                                   {{"bframes", "3"}, {"b-adapt", "0"}},
                                   {{"bframes", "0"}},
                                   {{"tune", "zerolatency"}}}) {
    for (int cut = 8; cut <= 17; ++cut) {
      SCOPED_TRACE(testing::Message() << "cut at " << cut << ", " << testing::PrintToString(structure));
      const Options options = on_backend(with(structure, {{"min-keyint", "4"}}));
      const Stream stream = encode_pictures(film(shot('a', cut) + shot('b', 20 - cut)), options);
      EXPECT_EQ(keyframes(stream), (Frames{0, cut}));
      EXPECT_EQ(intra_frames(stream), (Frames{0, cut}));
      EXPECT_TRUE(decodes_exactly(stream));
    }
  }
}

TEST_P(FrameTypes, AFlashIsNoCut) {
  for (const char* bframes : {"0", "3"}) {
    for (const char* flash : {"b", "bb", "bc"}) {
      for (int start = 7; start <= 10; ++start) {
        SCOPED_TRACE(testing::Message() << flash << " at " << start << ", bframes " << bframes);
        const Options options = on_backend({{"bframes", bframes}, {"min-keyint", "4"}});
        EXPECT_EQ(intra_frames(encode_pictures(film(shot('a', start) + flash + shot('a', 5)), options)), Frames{0});
      }
    }
  }
}

TEST_P(FrameTypes, ACutWithinMinKeyintGetsAPlainIFrame) {
  const std::vector<Picture> pictures = film(shot('a', 10) + shot('b', 10) + shot('c', 5));
  const Stream within = encode_pictures(pictures, on_backend({{"min-keyint", "11"}}));
  EXPECT_EQ(intra_frames(within), (Frames{0, 10, 20}));
  EXPECT_EQ(keyframes(within), (Frames{0, 20}));
  EXPECT_TRUE(decodes_exactly(within));
  EXPECT_EQ(keyframes(encode_pictures(pictures, on_backend({{"min-keyint", "10"}}))), (Frames{0, 10, 20}));
}

TEST_P(FrameTypes, ScenecutZeroIgnoresCuts) {
  const std::vector<Picture> pictures = film(shot('a', 10) + shot('b', 10));
  EXPECT_EQ(intra_frames(encode_pictures(pictures, on_backend({{"min-keyint", "4"}, {"scenecut", "0"}}))), Frames{0});
}

// Neither a flash on the frame that is due nor a plain I-frame just before it may put the keyframe off.
TEST_P(FrameTypes, KeyintIsNeverPassed) {
  const std::vector<Picture> pictures = film("aaaaaaaaaaaabaaaaaaaaaaccccddddddddddddeeeeeeeeeeeeeeeeeee");
  for (const int keyint : {3, 8, 9, 12, 13, 24}) {
    const Options options{{"keyint", std::to_string(keyint)}, {"min-keyint", std::to_string(keyint)}};
    EXPECT_LE(longest_keyframe_interval(encode_pictures(pictures, on_backend(options))), keyint);
  }
}

// The pools' sizes follow from these three settings, and one buffer too few is a deadlock. Each clip is long enough
// for its pools to run dry.
TEST_P(FrameTypes, EveryStructureFinishes) {
  for (const int lookahead : {0, 1, 250}) {
    const std::vector<Picture> pictures = Clip{Content::kCuts, 16, 16, 80 + lookahead, 3}.pictures();
    for (const int keyint : {1, 2, 7, 250}) {
      for (int bframes = 0; bframes <= 16; ++bframes) {
        if (!is_long_run() && (bframes > keyint || (bframes > 3 && bframes % 8 != 7))) continue;
        const Options options{{"bframes", std::to_string(bframes)},
                              {"rc-lookahead", std::to_string(lookahead)},
                              {"keyint", std::to_string(keyint)}};
        SCOPED_TRACE(testing::PrintToString(options));
        const Stream stream = encode_pictures(pictures, on_backend(options));
        ASSERT_EQ(stream.packets.size(), pictures.size());
        ASSERT_LE(longest_keyframe_interval(stream), keyint);
        ASSERT_TRUE(decodes_exactly(stream));
      }
    }
  }
}

}  // namespace
}  // namespace warpenc::test
