// The level and the fixed frame rate that the headers declare are true of the stream.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "tests/conformance/buffer_model.h"
#include "tests/conformance/h264_headers.h"
#include "tests/conformance/level_check.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;

// About 2.4 Mb/s.
constexpr Clip kNoise{Content::kNoise, 96, 80, 50};
constexpr Clip kQuiet{Content::kSlowPan, 64, 48, 30};
const Options kFine{{"preset", "veryfast"}, {"qp", "12"}, {"keyint", "20"}, {"scenecut", "0"}};

std::vector<SequenceHeader> sequences(const Stream& stream) {
  std::vector<SequenceHeader> headers;
  for (const Packet& packet : stream.packets) {
    for (const NalUnit& unit : nal_units(packet)) {
      if ((unit.at(0) & 31) == 7) read_sps(unit, headers.emplace_back());
    }
  }
  return headers;
}

using Times = std::function<int64_t(int)>;

// As a program does that writes a file.
Stream encode_and_correct(const Clip& clip, const Options& options, const Times& pts_of = std::identity()) {
  Stream stream;
  Settings settings = make_settings(clip, options);
  settings.set_rewritable(true).set_log(
      [&](warpenc_log_level, const char* line) { stream.warnings.emplace_back(line); });
  Encoder encoder(settings);
  Audit audit(encoder);
  stream.info = encoder.info();
  for (int index = 0; index < clip.frames; ++index) {
    const Picture picture = clip.picture(index);
    warpenc_frame frame = picture.frame(pts_of(index));
    frame.sar_width = index < 40 ? 0 : 7;  // Other headers from a keyframe on.
    frame.sar_height = index < 40 ? 0 : 5;
    encoder.send(frame);
  }
  encoder.flush();
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  while (const auto packet = encoder.receive()) {
    audit.add(stream.packets.emplace_back(*packet));
    std::fwrite(packet->data, 1, packet->size, file.get());
  }
  std::fflush(file.get());
  audit.correct(fileno(file.get()));
  off_t start = 0;
  for (Packet& packet : stream.packets) start += pread(fileno(file.get()), packet.bytes.data(), packet.size, start);
  return stream;
}

TEST(Audit, TheDefaultLevelHasRoomForNoise) {
  const Stream stream = encode(kNoise, kFine);
  EXPECT_TRUE(stream.warnings.empty());
  EXPECT_TRUE(keeps_its_level(stream, 25));
}

TEST(Audit, AFileGetsTheLowestLevelThatIsTrue) {
  Stream stream = encode_and_correct(kNoise, with(kFine, {{"level", "1.1"}}));
  ASSERT_EQ(stream.warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(IsSubstring, "limits of level 1.1 and needs level 2", stream.warnings[0]);
  stream.warnings.clear();
  EXPECT_TRUE(keeps_its_level(stream, 25));
  ASSERT_EQ(sequences(stream).size(), 3U);
  for (const SequenceHeader& sequence : sequences(stream)) EXPECT_EQ(sequence.level / 10, 2);
}

TEST(Audit, AnMpeg4FileGetsItsLevelToo) {
  const Stream stream = encode_and_correct(kNoise, with(kFine, {{"codec", "mpeg4"}, {"qp", "2"}, {"level", "1"}}));
  for (const Packet& packet : stream.packets) {
    if (packet.keyframe != 0) {
      EXPECT_EQ(packet.bytes.at(4), 0xF4);
    }
  }
}

TEST(Audit, AStreamThatHasLeftGetsTheLevelInItsLaterKeyframes) {
  std::vector<Picture> pictures = kNoise.pictures();
  pictures[0] = Clip{Content::kFlat, kNoise.width, kNoise.height, 1}.picture(0);
  const Stream stream = encode_pictures(pictures, with(kFine, {{"level", "1.1"}}));
  EXPECT_EQ(sequences(stream).front().level, 11);
  EXPECT_GT(sequences(stream).back().level, 11);
  ASSERT_EQ(stream.warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(IsSubstring, "limits of level 1.1", stream.warnings[0]);
  EXPECT_TRUE(decodes_exactly(stream));
}

// Level 3.1 asks for a quarter of the raw size, and so does every level up to 4.
TEST(Audit, AFirstPictureThatCompressesTooLittleRaisesTheLevel) {
  const Stream stream = encode_and_correct({Content::kNoise, 640, 480, 1}, {{"qp", "36"}, {"preset", "ultrafast"}});
  EXPECT_EQ(stream.info.level, 31);
  EXPECT_GT(sequences(stream).at(0).level, 31);
  EXPECT_TRUE(stream.warnings.empty());
  EXPECT_TRUE(keeps_its_level(stream, 25));
}

TEST(Audit, TheTimestampsCountAndNotTheStatedRate) {
  const Options options{{"preset", "veryfast"}, {"timebase", "1/240"}};
  EXPECT_EQ(sequences(encode_and_correct({Content::kFlat, 16, 16, 200}, options)).at(0).level, 60);
}

TEST(Audit, TheRateIsFixedWhereEveryFrameIsOnTime) {
  const auto is_fixed = [](const Options& options, const Times& pts_of) {
    const std::vector headers = sequences(encode_and_correct(kQuiet, with(kFine, options), pts_of));
    EXPECT_EQ(headers.front().fixed_rate, headers.back().fixed_rate);
    return headers.front().fixed_rate;
  };
  const Options milliseconds{{"fps", "30000/1001"}, {"timebase", "1/1000"}};
  EXPECT_TRUE(is_fixed({}, std::identity()));
  EXPECT_TRUE(is_fixed(milliseconds, [](int index) { return 500 + (1001 * index + 15) / 30; }));
  EXPECT_FALSE(is_fixed(milliseconds, [](int index) { return 1001 * index / 30 + index % 2 * 5; }));
  EXPECT_FALSE(is_fixed({}, [](int index) { return index + index / 29; }));
}

TEST(Audit, AGapClearsTheFixedRateInLaterKeyframes) {
  EXPECT_TRUE(sequences(encode(kQuiet, kFine)).back().fixed_rate);
  Recorder recorder(kQuiet, kFine);
  for (int index = 0; index < kQuiet.frames; ++index) recorder.send(kQuiet.picture(index).frame(index + index / 10));
  const Stream stream = recorder.finish();
  EXPECT_FALSE(sequences(stream).back().fixed_rate);
  EXPECT_TRUE(stream.warnings.empty());
  EXPECT_TRUE(decodes_exactly(stream));
}

}  // namespace
}  // namespace warpenc::test
