// Timestamps, delay and order, as a muxer and a decoder see them.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

void expect_right_stamps(const Options& options, std::vector<int64_t> times) {
  const Clip clip{Content::kSlowPan, 48, 32, static_cast<int>(times.size())};
  Recorder recorder(clip, options);
  for (int index = 0; index < clip.frames; ++index) {
    const Picture picture = clip.picture(index);
    warpenc_frame frame = picture.frame(times[index]);
    frame.tag = &times[index];
    recorder.send(frame);
  }
  const Stream stream = recorder.finish();
  ASSERT_EQ(stream.packets.size(), times.size());
  ASSERT_TRUE(decodes_exactly(stream));
  EXPECT_FALSE(std::ranges::is_sorted(stream.packets, {}, &Packet::pts)) << "nothing was reordered";
  int64_t last_dts = std::numeric_limits<int64_t>::min();
  for (const Packet& packet : stream.packets) {
    EXPECT_EQ(packet.pts, times[packet.frame_index]);
    EXPECT_EQ(packet.tag, &times[packet.frame_index]);
    EXPECT_LE(packet.dts, packet.pts);
    EXPECT_GT(packet.dts, last_dts);
    last_dts = packet.dts;
  }
}

int observed_reorder_depth(const std::vector<Packet>& packets) {
  ptrdiff_t depth = 0;
  for (auto packet = packets.begin(); packet != packets.end(); ++packet) {
    depth =
        std::max(depth, std::count_if(packets.begin(), packet, [&](const Packet& p) { return p.pts > packet->pts; }));
  }
  return static_cast<int>(depth);
}

WARPENC_CODEC_SUITE(Timing);

TEST_P(Timing, DtsWithBFrames) {
  std::vector<int64_t> even{0};
  std::vector<int64_t> uneven{-5000};
  for (Random random(1); even.size() < 40;) {
    even.push_back(even.back() + 1001);
    uneven.push_back(uneven.back() + random.pick({1, 2, 1001, 1001, 30'000}));
  }
  for (const char* bframes : {"1", "2", "3", "7", "16"}) {
    SCOPED_TRACE(bframes);
    const Options options = on_backend({{"fps", "60000/1001"}, {"timebase", "1/60000"}, {"bframes", bframes}});
    expect_right_stamps(options, even);
    expect_right_stamps(options, uneven);
  }
}

TEST_P(Timing, ZeroLatencyGivesAPictureForEachCall) {
  const Clip clip{Content::kNumbered, 64, 64, 10};
  Recorder recorder(clip, on_backend({{"tune", "zerolatency"}}));
  EXPECT_EQ(recorder.stream().info.reorder_depth, 0);
  FfmpegDecoder decoder;
  for (int index = 0; index < clip.frames; ++index) {
    recorder.send(clip.picture(index).frame(index));
    ASSERT_EQ(std::ssize(recorder.stream().packets), index + 1);
    const Packet& packet = recorder.stream().packets.back();
    EXPECT_EQ(packet.dts, packet.pts);
    const std::vector<Picture> shown = decoder.decode(packet.bytes);
    ASSERT_EQ(shown.size(), 1U);
    EXPECT_EQ(read_number(shown[0]), index);
  }
  EXPECT_EQ(decoder.context().has_b_frames, 0);
}

TEST_P(Timing, TheHeadersDeclareTheTrueDepth) {
  for (const char* bframes : {"0", "1", "2", "3", "7"}) {
    SCOPED_TRACE(bframes);
    const Stream stream = encode({Content::kFlat, 64, 64, 10}, on_backend({{"bframes", bframes}}));
    FfmpegDecoder decoder;
    decoder.decode(stream.packets.at(0).bytes);
    EXPECT_EQ(decoder.context().has_b_frames, stream.info.reorder_depth);
    EXPECT_EQ(observed_reorder_depth(stream.packets), stream.info.reorder_depth);
    EXPECT_TRUE(decodes_exactly(stream));
  }
}

// Checks a stream of numbered frames as it comes, since it is too long to keep.
class LongStreamChecker {
 public:
  static constexpr int64_t kFirstPts = int64_t{1} << 40;
  static constexpr int kPeriod = 1 << 16;  // The pictures repeat after this many frames.
  static constexpr int kWindow = 4096;

  void drain(Encoder& encoder) {
    while (const auto packet = encoder.receive()) {
      ASSERT_EQ(packet->pts, kFirstPts + packet->frame_index);
      ASSERT_EQ(packet->dts, kFirstPts + received_++ - encoder.info().reorder_depth);
      ASSERT_LE(packet->dts, packet->pts);
      ASSERT_EQ(packet->keyframe != 0, packet->frame_index == 0);
      if (packet->frame_index % kPeriod < kWindow) window_bytes.at(packet->frame_index / kPeriod) += packet->size;
      show(decoder.decode({packet->data, packet->size}));
    }
  }

  void show(const std::vector<Picture>& pictures) {
    for (const Picture& picture : pictures) ASSERT_EQ(read_number(picture), shown++ % kPeriod);
  }

  FfmpegDecoder decoder;
  std::array<double, 2> window_bytes{};
  int shown = 0;

 private:
  int64_t received_ = 0;
};

TEST_P(Timing, CountersDoNotOverflow) {
  const int side = is_long_run() ? 64 : 16;  // The counters are the same at any size.
  const Clip clip{Content::kNumbered, side, side, 70'000};
  // A carry flips many cells at once, which is a scene cut, and its IDR would reset the counters.
  const Options one_idr{{"keyint", "infinite"}, {"scenecut", "0"}};
  Encoder encoder(make_settings(clip, on_backend(with(one_idr, {{"preset", "veryfast"}, {"level", "3"}}))));
  LongStreamChecker checker;
  for (int index = 0; index < clip.frames; ++index) {
    encoder.send(clip.picture(index).frame(LongStreamChecker::kFirstPts + index));
    checker.drain(encoder);
    ASSERT_FALSE(HasFailure()) << "after frame " << index;
  }
  encoder.flush();
  checker.drain(encoder);
  checker.show(checker.decoder.flush());
  EXPECT_EQ(checker.shown, clip.frames);
  EXPECT_NEAR(checker.window_bytes[1] / checker.window_bytes[0], 1, 0.1);
}

}  // namespace
}  // namespace warpenc::test
