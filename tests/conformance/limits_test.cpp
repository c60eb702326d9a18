// Limits of Annex A that FFmpeg does not enforce, but a hardware decoder may rely on.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <tuple>

#include "tests/conformance/level_check.h"
#include "tests/conformance/slice_watch.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

// Noise in patches of every strength, so that at each QP some macroblocks land just under the limit.
std::vector<Picture> graded_noise(const Clip& clip) {
  std::vector<Picture> pictures = clip.pictures();
  for (Picture& picture : pictures) {
    for (int plane = 0; plane < 3; ++plane) {
      const int side = plane == 0 ? 16 : 8;
      for (int y = 0; y < picture.plane_height(plane); ++y) {
        for (int x = 0; x < picture.plane_width(plane); ++x) {
          const int mb = y / side * (clip.width / 16) + x / side;
          uint8_t& sample = picture.row(plane, y)[x];
          sample = 128 + (sample - 128) * (mb + 1) / (clip.width * clip.height / 256);
        }
      }
    }
  }
  return pictures;
}

WARPENC_BACKEND_SUITE(Limits, "cpu", "cuda");

TEST_P(Limits, NoMacroblockPasses3200Bits) {
  for (uint32_t qp = 1; qp <= 12; ++qp) {
    const Clip clip{Content::kNoise, 96, 64, 4, qp};
    for (const Options& coder : {Options{{"profile", "baseline"}}, {{"cabac", "off"}}, {{"cabac", "on"}}}) {
      SCOPED_TRACE(testing::Message() << "qp " << qp << ", " << testing::PrintToString(coder));
      const Options options = on_backend(with(coder, {{"qp", std::to_string(qp)}, {"scenecut", "0"}}));
      for (const std::vector<Picture>& pictures : {clip.pictures(), graded_noise(clip)}) {
        const SliceFacts facts =
            watch_slices([&] { EXPECT_TRUE(decodes_exactly(encode_pictures(pictures, options))); });
        EXPECT_EQ(facts.macroblocks, 6 * 4 * clip.frames);
        EXPECT_LE(facts.largest_mb_bits, 3200);
        EXPECT_GT(facts.pcm_macroblocks, 0);
      }
    }
  }
}

// Each slice is one macroblock here, so its size shows in the stream.
TEST_P(Limits, TheCheckerFindsNoLargeMacroblock) {
  for (uint32_t qp = 1; qp <= 12; ++qp) {
    for (const char* cabac : {"on", "off"}) {
      const Options options{{"qp", std::to_string(qp)}, {"cabac", cabac}, {"slices", "512"}, {"scenecut", "0"}};
      const Stream stream = encode_pictures(graded_noise({Content::kNoise, 16, 448, 3, qp}), on_backend(options));
      EXPECT_TRUE(keeps_its_level(stream, 25)) << "qp " << qp << ", cabac " << cabac;
    }
  }
}

TEST(LevelCheck, FindsEachKindOfFault) {
  constexpr int kLevelByte = 7;
  const auto fault_at = [](int level, Stream stream) -> std::string {
    stream.packets[0].bytes.at(kLevelByte) = level;
    return keeps_its_level(stream, 25).message();
  };
  const Options slow{{"fps", "10"}, {"level", "3.1"}, {"preset", "veryfast"}};
  const Clip tall{Content::kSlowPan, 64, 384, 3};
  using testing::IsSubstring;
  EXPECT_PRED_FORMAT2(IsSubstring, "size", fault_at(10, encode({Content::kFlat, 320, 240, 1}, slow)));
  EXPECT_PRED_FORMAT2(IsSubstring, "macroblock rate", fault_at(10, encode(tall)));
  EXPECT_PRED_FORMAT2(IsSubstring, "max_dec_frame", fault_at(10, encode(tall, with(slow, {{"ref", "16"}}))));
  EXPECT_PRED_FORMAT2(
      IsSubstring, "reach",
      fault_at(10, encode_pictures(tall.scrolled_by(100), with(slow, {{"bframes", "0"}, {"scenecut", "0"}}))));

  Stream buffered = encode({Content::kObjects, 16, 16, 9}, {{"bitrate", "100"}, {"vbv-bufsize", "20"}});
  EXPECT_PRED_FORMAT2(IsSubstring, "bitrate", fault_at(10, buffered));
  buffered.packets[1].bytes.resize(buffered.packets[1].bytes.size() + 400, 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "in bits", fault_at(31, buffered));

  Stream late = encode({Content::kObjects, 64, 48, 9}, {{"bitrate", "100"}, {"vbv-bufsize", "20"}});
  late.packets[4].size += 2500;
  EXPECT_PRED_FORMAT2(IsSubstring, "late", fault_at(31, late));
  late.packets[0].frame_index = 100;
  EXPECT_PRED_FORMAT2(IsSubstring, "number of", fault_at(31, late));
}

TEST_P(Limits, VerticalVectorsObeyTheLevel) {
  const Clip clip{Content::kSlowPan, 64, 384, 5};  // Level 1 holds 99 macroblocks.
  const auto longest_vector = [&](int level, int lines, const char* bframes) {
    const Options options{{"fps", "10"}, {"level", std::to_string(level)}, {"bframes", bframes}, {"scenecut", "0"}};
    const Stream stream = encode_pictures(clip.scrolled_by(lines), on_backend(options));
    EXPECT_EQ(stream.info.level, level);
    FfmpegDecoder decoder;
    EXPECT_TRUE(same_pictures(decoder.decode_all(stream.packets), stream.reconstructions));
    EXPECT_TRUE(keeps_its_level(stream, 10));
    return decoder.vectors().longest_vertical;
  };
  // Table A-1. Just past the limit, refinement is drawn across it; far past it, the coarse search is.
  for (const auto& [level, limit, lines] :
       {std::tuple{10, 64, 64}, {10, 64, -66}, {10, 64, 100}, {13, 128, 128}, {13, 128, -130}}) {
    SCOPED_TRACE(testing::Message() << "level " << level << ", " << lines << " lines a frame");
    EXPECT_GE(std::abs(longest_vector(31, lines, "0")), 4 * std::abs(lines)) << "the clip does not tempt the search";
    for (const char* bframes : {"0", "3"}) {
      const int longest = longest_vector(level, lines, bframes);
      EXPECT_GE(longest, -4 * limit);
      EXPECT_LT(longest, 4 * limit);
    }
  }
}

}  // namespace
}  // namespace warpenc::test
