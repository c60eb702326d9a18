// The shape of a frame's pixels and its timecode reach the decoder.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;

constexpr Clip kSmallClip{Content::kObjects, 32, 32, 8};

Stream encode_changed(const Options& options, const std::function<void(int, warpenc_frame&)>& change) {
  Recorder recorder(kSmallClip, with({{"scenecut", "0"}}, options));
  for (int index = 0; index < kSmallClip.frames; ++index) {
    const Picture picture = kSmallClip.picture(index);
    warpenc_frame frame = picture.frame(index);
    change(index, frame);
    recorder.send(frame);
  }
  return recorder.finish();
}

TEST(FrameFacts, ANewAspectStartsAKeyframeAndHoldsFromThere) {
  for (const char* codec : {"h264", "mpeg4"}) {
    const Stream stream = encode_changed({{"codec", codec}, {"keyint", "4"}}, [](int index, warpenc_frame& frame) {
      if (index > 3) return;
      frame.sar_width = index < 2 ? 5 : 64;
      frame.sar_height = index < 2 ? 5 : 45;
    });
    EXPECT_EQ(keyframes(stream), std::vector<int64_t>({0, 2, 6}));
    EXPECT_TRUE(decodes_exactly(stream));
    for (const Packet& packet : stream.packets) {
      if (packet.keyframe == 0) continue;
      FfmpegDecoder decoder;
      decoder.decode(packet.bytes);
      EXPECT_EQ(av_cmp_q(decoder.context().sample_aspect_ratio, {64, 45}) == 0, packet.frame_index >= 2) << codec;
    }
  }
}

TEST(FrameFacts, EachTimecodeIsInItsFramesPacket) {
  warpenc_timecode timecode{23, 59, 58, 0, 0};
  const Stream stream = encode_changed({{"timecodes", "on"}}, [&](int index, warpenc_frame& frame) {
    timecode.frames = index;
    if (index != 5) frame.timecode = &timecode;
  });
  EXPECT_TRUE(decodes_exactly(stream));
  for (const Packet& packet : stream.packets) {
    const auto frames = static_cast<uint8_t>(packet.frame_index);
    const std::vector<uint8_t> message = frames == 5
                                             ? std::vector<uint8_t>{6, 1, 1, 0x04, 0x80}
                                             : std::vector<uint8_t>{6, 1, 9, 0x09, 0x04, frames, 0xEB, 0xBB, 0x80};
    EXPECT_FALSE(std::ranges::search(packet.bytes, message).empty()) << packet.frame_index;
  }
}

TEST(FrameFacts, BadOnesAreRefusedByName) {
  const auto refusal = [](const Options& options, warpenc_timecode timecode, int sar_width = 0) -> std::string {
    try {
      encode_changed(options, [&](int, warpenc_frame& frame) {
        frame.timecode = &timecode;
        frame.sar_width = sar_width;
      });
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "with timecodes on", refusal({}, {}));
  EXPECT_PRED_FORMAT2(IsSubstring, "minutes is 60", refusal({{"timecodes", "on"}}, {0, 60, 0, 0, 0}));
  EXPECT_PRED_FORMAT2(IsSubstring, "sar is 4:0", refusal({{"timecodes", "on"}}, {}, 4));
}

}  // namespace
}  // namespace warpenc::test
