// Slices that keep to a size in bytes.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tests/conformance/buffer_model.h"
#include "tests/conformance/h264_headers.h"
#include "tests/conformance/openh264_decoder.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

struct Slice {
  int first_mb;
  int macroblocks;
  int bytes;  // Without the start code.
};

// By packet.
std::vector<std::vector<Slice>> slices_of(const Stream& stream) {
  constexpr std::array<uint8_t, 4> kStartCode{0, 0, 0, 1};
  std::vector<std::vector<Slice>> pictures;
  SequenceHeader sequence;
  for (const Packet& packet : stream.packets) {
    std::vector<Slice>& slices = pictures.emplace_back();
    auto end = packet.bytes.begin();
    for (const NalUnit& unit : nal_units(packet)) {
      const auto start = end + kStartCode.size();
      end = std::search(start, packet.bytes.end(), kStartCode.begin(), kStartCode.end());
      const int type = unit[0] & 31;
      if (type == 7) read_sps(unit, sequence);
      if (type == 8) read_pps(unit, sequence);
      if (type != 1 && type != 5) continue;
      const int first = read_slice_header(unit, sequence).first_mb;
      if (!slices.empty()) slices.back().macroblocks = first - slices.back().first_mb;
      slices.push_back({first, sequence.mb_width * sequence.mb_height - first, static_cast<int>(end - start)});
    }
  }
  return pictures;
}

// Checks the limit and the decoded pictures. A single macroblock may pass only a limit below what the manual names.
Stream encode_within(int limit, const Clip& clip, const Options& options) {
  constexpr int kRoomForAnyMacroblock = 700;
  Stream stream = encode(clip, with(options, {{"slice-max-size", std::to_string(limit)}}));
  EXPECT_EQ(std::ssize(stream.packets), clip.frames);
  EXPECT_TRUE(decodes_exactly(stream));
  size_t most_slices = 0;
  for (const std::vector<Slice>& slices : slices_of(stream)) {
    most_slices = std::max(most_slices, slices.size());
    for (const Slice& slice : slices) {
      EXPECT_LE(slice.bytes, slice.macroblocks > 1 ? limit : std::max(limit, kRoomForAnyMacroblock));
    }
  }
  EXPECT_GT(most_slices, 1U);
  return stream;
}

WARPENC_BACKEND_SUITE(SliceSize, "cpu", "cuda");

TEST_P(SliceSize, HoldsInEveryTypeOfPictureWithBothEntropyCoders) {
  for (const char* cabac : {"on", "off"}) {
    for (const Content content : {Content::kObjects, Content::kCuts, Content::kText, Content::kFade}) {
      // Rows are longer than a team, and the QP varies along them.
      const Clip clip{content, 560, 58, 9};
      SCOPED_TRACE(testing::Message() << clip << ", cabac " << cabac);
      const Options options{{"cabac", cabac}, {"bframes", "3"}, {"b-adapt", "0"}, {"aq-strength", "2"}};
      encode_within(content == Content::kCuts ? 400 : 60, clip, on_backend(options));
    }
  }
}

TEST_P(SliceSize, HoldsForTheLargestMacroblocks) {
  for (const char* cabac : {"on", "off"}) {
    for (const Content content : {Content::kNoise, Content::kCheckerboard}) {
      for (const char* qp : {"1", "18"})
        encode_within(700, {content, 96, 64, 3}, on_backend({{"cabac", cabac}, {"qp", qp}}));
    }
  }
}

TEST_P(SliceSize, EndsAtOneMacroblockEach) {
  const Stream stream = encode_within(1, {Content::kObjects, 64, 48, 4}, on_backend());
  for (const std::vector<Slice>& slices : slices_of(stream)) EXPECT_EQ(slices.size(), 12U);
}

TEST_P(SliceSize, OpenH264AgreesOnBaseline) {
  for (const char* refresh : {"off", "on"}) {
    const Options options{
        {"profile", "baseline"}, {"tune", "zerolatency"}, {"intra-refresh", refresh}, {"keyint", "5"}};
    const Stream stream = encode_within(150, {Content::kObjects, 176, 112, 12}, on_backend(options));
    EXPECT_TRUE(same_pictures(decode_with_openh264(stream.packets), stream.reconstructions));
  }
}

TEST_P(SliceSize, KeepsTheBordersOfSlices) {
  const Stream stream = encode_within(200, {Content::kObjects, 144, 96, 8}, on_backend({{"slices", "2"}}));
  for (const std::vector<Slice>& slices : slices_of(stream))
    EXPECT_EQ(std::ranges::count(slices, 27, &Slice::first_mb), 1);
}

TEST_P(SliceSize, ChangesNothingWhereAllFits) {
  const Clip clip{Content::kObjects, 96, 64, 10};
  const Options options = on_backend({{"slices", "2"}, {"bitrate", "100"}});
  EXPECT_TRUE(same_bytes(encode(clip, with(options, {{"slice-max-size", "100000"}})), encode(clip, options)));
}

TEST_P(SliceSize, KeepsTheBitrateAndTheBuffer) {
  for (const char* tune : {"none", "zerolatency"}) {
    SCOPED_TRACE(tune);
    const Options options = on_backend({{"tune", tune}, {"fps", "30"}});
    const Stream average = encode_within(200, {Content::kObjects, 128, 96, 60}, with(options, {{"bitrate", "150"}}));
    EXPECT_NEAR(kilobits_of(average.packets) / 2 / 150, 0.95, 0.1);
    // Noise under so small a buffer has groups refused, and left blank.
    const Stream capped =
        encode_within(40, {Content::kNoise, 128, 96, 20}, with(options, {{"vbv-maxrate", "30"}, {"vbv-bufsize", "4"}}));
    EXPECT_TRUE(arrives_in_time(capped.packets, {30, 4}));
  }
}

TEST_P(SliceSize, GivesTheSameBytesAsTheRaceCheck) {
  const Clip clip{Content::kCuts, 112, 64, 14};
  for (const Options& options : {Options{{"crf", "20"}}, Options{{"tune", "zerolatency"}},
                                 Options{{"bitrate", "200"}, {"vbv-maxrate", "200"}, {"vbv-bufsize", "30"}}}) {
    const Stream checked = encode_within(150, clip, with(options, {{"device", "check"}}));
    const Options unseen = with(options, {{"slice-max-size", "150"}, {"recon", "off"}, {"threads", "5"}});
    EXPECT_TRUE(same_bytes(encode(clip, on_backend(unseen)), checked));
  }
}

TEST(SliceSizeSetting, WarnsWhereTheBitrateNeedsMoreSlicesThanTheLevelAllows) {
  const auto warnings = [](const char* size) {
    return encode({Content::kFlat, 64, 64, 1}, {{"level", "3"}, {"bitrate", "8000"}, {"slice-max-size", size}})
        .warnings;
  };
  const auto is_of_slices = [](const std::string& text) { return text.starts_with("level 3.0 allows 1840 slices"); };
  EXPECT_EQ(std::ranges::count_if(warnings("500"), is_of_slices), 1);
  EXPECT_EQ(std::ranges::count_if(warnings("1200"), is_of_slices), 0);
}

TEST(SliceSizeSetting, IsRefusedForMpeg4) {
  EXPECT_THROW(encode({Content::kFlat, 64, 64, 1}, {{"codec", "mpeg4"}, {"slice-max-size", "1200"}}), Error);
}

}  // namespace
}  // namespace warpenc::test
