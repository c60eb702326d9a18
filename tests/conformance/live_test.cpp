// What a caller can ask for frame by frame, and streams that are joined in the middle.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/conformance/buffer_model.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using Change = std::function<void(int index, warpenc_frame& frame, Encoder& encoder)>;

Stream encode_changed(const Clip& clip, const Options& options, const Change& change) {
  Recorder recorder(clip, options);
  for (int index = 0; index < clip.frames; ++index) {
    const Picture picture = clip.picture(index);
    warpenc_frame frame = picture.frame(index);
    change(index, frame, recorder.encoder());
    recorder.send(frame);
  }
  return recorder.finish();
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

WARPENC_CODEC_SUITE(Live);
WARPENC_BACKEND_SUITE(H264Live, "cpu", "cuda");

TEST_P(H264Live, UltrafastWaitsForNoLaterFrame) {
  const Clip clip{Content::kObjects, 64, 48, 12};
  for (const Options& rate : {Options{}, {{"bitrate", "100"}}}) {
    Encoder encoder(make_settings(clip, on_backend(with(rate, {{"preset", "ultrafast"}}))));
    for (int index = 0; index < clip.frames; ++index) {
      encoder.send(clip.picture(index).frame(index));
      std::optional<warpenc_packet> packet;
      for (int tries = 0; tries < 60'000 && !(packet = encoder.receive()); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      ASSERT_TRUE(packet) << "frame " << index;
      EXPECT_EQ(packet->dts, index);
    }
  }
}

TEST_P(Live, KeyframesAreWhereTheyWereForced) {
  const Clip before{Content::kFlat, 64, 48, 120};
  const Clip after{Content::kObjects, 64, 48, 120};
  Recorder recorder(before, on_backend({{"scenecut", "0"}, {"bframes", "3"}}));
  for (int index = 0; index < before.frames; ++index) {
    const Picture picture = (index < 50 ? before : after).picture(index);
    warpenc_frame frame = picture.frame(index);
    frame.force_keyframe = index == 30 || index == 31 || index == 90 ? 1 : 0;
    recorder.send(frame);
  }
  const Stream stream = recorder.finish();
  EXPECT_EQ(keyframes(stream), (std::vector<int64_t>{0, 30, 31, 90}));
  EXPECT_TRUE(decodes_exactly(stream));
}

// Of one flat frame, they differ in idr_pic_id alone.
TEST_P(H264Live, TwoIdrPicturesInARowDiffer) {
  const Stream pair = encode_changed({Content::kFlat, 64, 48, 2}, on_backend({{"qp", "30"}}),
                                     [](int, warpenc_frame& frame, Encoder&) { frame.force_keyframe = 1; });
  EXPECT_EQ(nal_types(pair.packets.at(1)).back(), 5);
  EXPECT_NE(pair.packets[0].bytes, pair.packets[1].bytes);
}

TEST_P(Live, CrfChangesWithNoKeyframe) {
  const Stream stream = encode_changed({Content::kObjects, 96, 64, 20}, on_backend({{"tune", "zerolatency"}}),
                                       [](int index, warpenc_frame&, Encoder& encoder) {
                                         if (index == 10) encoder.reconfigure({{"crf", "35"}});
                                       });
  EXPECT_EQ(keyframes(stream), std::vector<int64_t>{0});
  const double before = stream.packets[9].qp;
  const double after = stream.packets[10].qp;
  EXPECT_NEAR(is_mpeg4() ? 6 * std::log2(after / before) : after - before, 12, 3);
  EXPECT_TRUE(decodes_exactly(stream));
}

TEST_P(Live, ARefusedChangeLeavesTheEncoderAsItWas) {
  const Clip clip{Content::kObjects, 64, 48, 6};
  const Options options = on_backend({{"bitrate", "100"}, {"vbv-maxrate", "200"}, {"vbv-bufsize", "200"}});
  const Stream stream = encode_changed(clip, options, [](int, warpenc_frame&, Encoder& encoder) {
    const auto refused = [&](const Settings& changes) { return refusal([&] { encoder.reconfigure(changes); }); };
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "keyint", refused({{"keyint", "5"}}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "vbv-maxrate", refused({{"bitrate", "300"}}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "mid-stream", refused({{"bitrate", "0"}}));
  });
  EXPECT_TRUE(same_bytes(stream, encode(clip, options)));
}

TEST_P(H264Live, MessagesGoWithTheirFrameAfterTheDelimiter) {
  constexpr int kUnregistered = 5;
  const auto payload = [](int64_t index) {
    std::vector<uint8_t> bytes(16 + 40 * index);  // Zeros, which need emulation prevention.
    bytes.back() = index;
    return bytes;
  };
  std::vector<uint8_t> bytes;
  warpenc_sei message{};
  const Stream stream = encode_changed({Content::kSlowPan, 64, 48, 12}, on_backend({{"aud", "on"}}),
                                       [&](int index, warpenc_frame& frame, Encoder&) {
                                         bytes = payload(index);
                                         message = {kUnregistered, bytes.data(), bytes.size()};
                                         frame.sei = &message;
                                         frame.sei_count = 1;
                                       });
  EXPECT_TRUE(decodes_exactly(stream));
  for (const Packet& packet : stream.packets) {
    EXPECT_EQ(sei_payloads(packet, kUnregistered), std::vector(1, payload(packet.frame_index)));
    EXPECT_EQ(nal_types(packet), (packet.keyframe != 0 ? std::vector{9, 7, 8, 6, 5} : std::vector{9, 6, 1}));
  }
}

TEST_P(Live, ARegionOfInterestGetsTheQuality) {
  const Clip clip{Content::kNoise, 64, 32, 4};
  const Options structure = is_mpeg4() ? Options{{"bframes", "0"}} : Options{};  // Its B-frames have one quantiser.
  constexpr std::array<int8_t, 8> kTopFirst{-12, -12, -12, -12, 0, 0, 0, 0};
  for (const Options& options : {Options{{"qp", is_mpeg4() ? "8" : "34"}}, {{"crf", "26"}}, {{"bitrate", "200"}}}) {
    const Stream stream =
        encode_changed(clip, on_backend(with(options, structure)),
                       [&](int, warpenc_frame& frame, Encoder&) { frame.qp_offsets = kTopFirst.data(); });
    ASSERT_TRUE(decodes_exactly(stream));
    for (int index = 0; index < clip.frames; ++index) {
      const Picture source = clip.picture(index);
      std::array<int, 2> errors{};
      for (int i = 0; i < clip.width * clip.height; ++i) {
        errors.at(i / clip.width / 16) += std::abs(source.samples[i] - stream.reconstructions[index].samples[i]);
      }
      EXPECT_LT(2 * errors[0], errors[1]) << options.begin()->first << ", frame " << index;
    }
  }
}

TEST_P(H264Live, BadExtrasAreRefusedAndLoseNothing) {
  const Clip clip{Content::kObjects, 32, 16, 3};
  const Stream stream = encode_changed(clip, on_backend(), [](int, warpenc_frame& good, Encoder& encoder) {
    constexpr std::array<int8_t, 2> kOffsets{0, 52};
    const warpenc_sei timing{1, nullptr, 0};
    warpenc_frame frame = good;
    frame.qp_offsets = kOffsets.data();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "qp_offsets[1] is 52", refusal([&] { encoder.send(frame); }));
    frame = good;
    frame.sei_count = 1;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "sei", refusal([&] { encoder.send(frame); }));
    frame.sei = &timing;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "type is 1", refusal([&] { encoder.send(frame); }));
  });
  EXPECT_TRUE(same_bytes(stream, encode(clip, on_backend())));
}

// The decoder starts on another clip's pictures, so anything that leans on what came before the wave shows.
TEST_P(H264Live, IntraRefreshHealsADecoderWithinOneWave) {
  for (const Content content : {Content::kObjects, Content::kSlowPan, Content::kFastPan}) {
    for (const char* preset : {"ultrafast", "veryfast", "veryslow"}) {
      SCOPED_TRACE(preset);
      const Options options = on_backend(
          {{"preset", preset}, {"tune", "zerolatency"}, {"intra-refresh", "on"}, {"keyint", "6"}, {"scenecut", "0"}});
      const Clip clip{content, 176, 64, 18, 3};
      const Stream stream = encode(clip, options);
      ASSERT_TRUE(decodes_exactly(stream));
      ASSERT_EQ(keyframes(stream), (std::vector<int64_t>{0, 6, 12}));
      EXPECT_EQ(stream.packets[6].type, WARPENC_PICTURE_P);
      EXPECT_EQ(sei_payloads(stream.packets[6], 6).size(), 1U);

      std::vector<Packet> spliced = encode({Content::kText, clip.width, clip.height, 6}, options).packets;
      spliced.insert(spliced.end(), stream.packets.begin() + 6, stream.packets.end());
      const std::vector<Picture> shown = FfmpegDecoder().decode_all(spliced);
      EXPECT_FALSE(same_picture(shown.at(6), stream.reconstructions[6]));
      for (int i = 11; i < clip.frames; ++i)
        EXPECT_TRUE(same_picture(shown.at(i), stream.reconstructions[i])) << clip << ": " << i;
    }
  }
}

}  // namespace
}  // namespace warpenc::test
