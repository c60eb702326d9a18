// Kinds of fault that other encoders shipped: padding, overflows, lost frames, hangs and streams that cannot be cut.
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

int largest_step_from_centre(const Picture& picture, int plane) {
  const int width = picture.plane_width(plane);
  const int height = picture.plane_height(plane);
  const int centre = picture.row(plane, height / 2)[width / 2];
  const auto [low, high] = std::ranges::minmax(std::span(picture.row(plane, 0), size_t{1} * width * height));
  return std::max(centre - low, high - centre);
}

bool starts_with(const std::vector<uint8_t>& bytes, const std::vector<uint8_t>& prefix) {
  return std::ranges::mismatch(prefix, bytes).in1 == prefix.end();
}

WARPENC_CODEC_SUITE(Streams);
WARPENC_BACKEND_SUITE(H264Streams, "cpu", "cuda");

TEST_P(Streams, PaddingDoesNotShow) {
  for (const auto& [width, height] : {std::pair{1024, 600}, {1920, 1080}, {18, 18}}) {
    const Clip clip{Content::kFlat, width, height, 3};
    SCOPED_TRACE(clip);
    const std::vector<Picture> decoded = FfmpegDecoder().decode_all(encode(clip, on_backend()).packets);
    ASSERT_EQ(std::ssize(decoded), clip.frames);
    for (const Picture& picture : decoded) {
      ASSERT_EQ(picture.width, width);
      ASSERT_EQ(picture.height, height);
      for (int plane = 0; plane < 3; ++plane) EXPECT_LE(largest_step_from_centre(picture, plane), 1);
    }
  }
}

TEST_P(H264Streams, EntropyCodersDoNotOverflow) {
  for (const Clip& clip : {Clip{Content::kNoise, 256, 256, 3}, Clip{Content::kCheckerboard, 256, 256, 3, 0},
                           Clip{Content::kCheckerboard, 256, 256, 3, 7}}) {
    for (const Options& coder : {Options{{"profile", "baseline"}}, {{"cabac", "off"}}, {{"cabac", "on"}}}) {
      SCOPED_TRACE(testing::Message() << clip << ", " << testing::PrintToString(coder));
      const Stream stream = encode(clip, on_backend(with(coder, {{"qp", "1"}})));
      EXPECT_TRUE(decodes_exactly(stream));
      if (clip.content != Content::kNoise) continue;
      const size_t raw_size = clip.picture(0).samples.size();
      EXPECT_GT(stream.packets.at(0).size, raw_size);
      // A.3.1 allows 3,200 bits for a macroblock's 384 samples. The rest is for headers and escapes.
      for (const Packet& packet : stream.packets) EXPECT_LT(packet.size, raw_size * 400 / 384 + 1000);
    }
  }
}

TEST_P(Streams, TheTailIsKept) {
  for (const int frames : {1, 2, 3, 17, 81, 251}) {
    const Clip clip{Content::kNumbered, 48, 32, frames};
    SCOPED_TRACE(clip);
    const Stream stream = encode(clip, on_backend({{"keyint", "250"}}));
    const std::vector<Picture> decoded = FfmpegDecoder().decode_all(stream.packets);
    ASSERT_EQ(std::ssize(decoded), frames);
    for (int index = 0; index < frames; ++index) ASSERT_EQ(read_number(decoded[index]), index);
    int64_t end = 0;
    for (const Packet& packet : stream.packets) end = std::max(end, packet.pts + packet.duration);
    EXPECT_EQ(end, frames);
  }
}

TEST_P(Streams, FlushBeforeAnyFrame) {
  Encoder encoder(make_settings({Content::kFlat, 64, 64, 0}, on_backend()));
  encoder.flush();
  auto packet = sized<warpenc_packet>();
  EXPECT_EQ(warpenc_receive_packet(encoder.get(), &packet), WARPENC_END);
  EXPECT_EQ(warpenc_receive_packet(encoder.get(), &packet), WARPENC_END);
}

TEST_P(Streams, FlushTwiceAndSendLate) {
  const Clip clip{Content::kNumbered, 64, 64, 5};
  Recorder recorder(clip, on_backend());
  for (int index = 0; index < clip.frames; ++index) recorder.send(clip.picture(index).frame(index));
  recorder.encoder().flush();
  recorder.encoder().flush();
  const Picture late = clip.picture(clip.frames);
  const warpenc_frame frame = late.frame(clip.frames);
  EXPECT_EQ(warpenc_send_frame(recorder.encoder().get(), &frame), WARPENC_ERROR_STATE);
  const Stream stream = recorder.finish();
  EXPECT_EQ(std::ssize(stream.packets), clip.frames);
  EXPECT_TRUE(decodes_exactly(stream));
}

TEST_P(Streams, CloseWithFramesPending) {
  const Clip clip{Content::kObjects, 96, 64, 30};
  const Stream before = encode(clip, on_backend());
  const Encoder neighbour(make_settings(clip, on_backend()));  // Keeps the shared threads running past each close.
  for (const bool flush : {false, true}) {
    Encoder encoder(make_settings(clip, on_backend()));
    for (int index = 0; index < clip.frames; ++index) encoder.send(clip.picture(index).frame(index));
    if (flush) encoder.flush();
  }
  EXPECT_TRUE(same_bytes(encode(clip, on_backend()), before));
}

void expect_joinable_at_each_keyframe(const Stream& stream) {
  ASSERT_TRUE(decodes_exactly(stream));
  EXPECT_GE(std::ranges::count(stream.packets, 1, &Packet::keyframe), 3);
  for (int i = 0; i < std::ssize(stream.packets); ++i) {
    const Packet& packet = stream.packets[i];
    SCOPED_TRACE(testing::Message() << "frame " << packet.frame_index);
    EXPECT_EQ(starts_with(packet.bytes, stream.headers), packet.keyframe != 0);
    if (packet.keyframe == 0) continue;
    EXPECT_TRUE(same_pictures(FfmpegDecoder().decode_all(std::span(stream.packets).subspan(i)),
                              {stream.reconstructions.begin() + i, stream.reconstructions.end()}));
  }
}

TEST_P(Streams, ALateJoinerSeesTheSamePictures) {
  // Only without scene cuts do the keyframes keep a fixed beat.
  const Stream steady = encode({Content::kObjects, 96, 64, 75}, on_backend({{"keyint", "30"}, {"scenecut", "0"}}));
  for (const Packet& packet : steady.packets) {
    EXPECT_EQ(packet.keyframe != 0, packet.frame_index % 30 == 0) << "frame " << packet.frame_index;
  }
  expect_joinable_at_each_keyframe(steady);
  for (const Content content : {Content::kObjects, Content::kCuts}) {
    expect_joinable_at_each_keyframe(encode({content, 96, 64, 75, 3}, on_backend({{"keyint", "30"}})));
  }
}

TEST_P(Streams, FilesCanBeJoined) {
  Stream joined = encode({Content::kFlat, 96, 64, 12}, on_backend({{"crf", "18"}}));
  const Stream second = encode({Content::kNoise, 96, 64, 12}, on_backend({{"crf", "28"}}));
  EXPECT_EQ(second.headers, joined.headers);
  std::ranges::copy(second.packets, std::back_inserter(joined.packets));
  std::ranges::copy(second.reconstructions, std::back_inserter(joined.reconstructions));
  EXPECT_TRUE(same_pictures(FfmpegDecoder().decode_all(joined.packets), joined.reconstructions));
}

TEST_P(Streams, DisposablePacketsCanBeDropped) {
  const Stream stream = encode({Content::kSlowPan, 96, 64, 20}, on_backend({{"bframes", "3"}}));
  std::vector<Packet> kept;
  std::vector<Picture> expected;
  std::ranges::copy_if(stream.packets, std::back_inserter(kept), [](const Packet& p) { return p.disposable == 0; });
  for (int index = 0; index < std::ssize(stream.reconstructions); ++index) {
    if (std::ranges::count(kept, index, &Packet::frame_index) != 0) expected.push_back(stream.reconstructions[index]);
  }
  EXPECT_LT(kept.size(), stream.packets.size());
  EXPECT_TRUE(same_pictures(FfmpegDecoder().decode_all(kept), expected));
}

}  // namespace
}  // namespace warpenc::test
