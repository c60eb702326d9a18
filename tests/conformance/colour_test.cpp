// Depth, range, matrix, gamut, HDR and ICC profiles: the pictures look right, and the tags describe them.
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "tests/conformance/colour_patches.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;
using Patches = std::vector<Colour3>;
using Tags = std::array<int, 4>;

constexpr const char* kPq = "bt2020:smpte2084:bt2020nc:tv";
constexpr const char* kHlg = "bt2020:arib-std-b67:bt2020nc:tv";
constexpr Tags kBt709{1, 1, 1, WARPENC_RANGE_LIMITED};
constexpr Tags kBt601{1, 1, 6, WARPENC_RANGE_LIMITED};

// No channel is bright enough for tone mapping to touch it.
const Patches kDarkTones{{0, 0, 0},         {0.05, 0.05, 0.05}, {0.5, 0.5, 0.5},
                         {0.5, 0.38, 0.25}, {0.2, 0.55, 0.3},   {0.2, 0.2, 0.6}};
const Patches kBrightTones{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}, {0, 0, 0}, {0.9, 0.6, 0.4}};

Patches each_as(Patches patches, const auto& code, auto... arguments) {
  for (Colour3& patch : patches) patch = code(patch, arguments...);
  return patches;
}

Patches greys_in_nits(const std::vector<double>& nits) {
  Patches patches;
  for (const double each : nits) patches.emplace_back().fill(std::pow(each / 203, 1 / 2.4));
  return patches;
}

// Those of the stream's headers, which the stream's info must repeat.
Tags tags_of(const Stream& stream) {
  FfmpegDecoder decoder;
  decoder.decode_all(stream.packets);
  const AVCodecContext& read = decoder.context();
  const warpenc_colour& told = stream.info.colour;
  const Tags tags{read.color_primaries, read.color_trc, read.colorspace, read.color_range};
  EXPECT_EQ(Tags({told.primaries, told.transfer, told.matrix, told.range}), tags);
  return tags;
}

double noise(int plane, int x, int y) { return hash(plane, x, y) % 1024 / 4.0; }

std::string refusal(const warpenc_frame& frame, const Options& options, warpenc_status status) {
  try {
    encode_finely({frame}, options);
  } catch (const Error& error) {
    return error.status() == status ? error.what() : "another status";
  }
  return "accepted";
}

WARPENC_BACKEND_SUITE(Colours, "cpu", "check", "cuda");

TEST_P(Colours, WholeLevelsInTenBitsGiveTheBytesOfEight) {
  const auto whole = [](int plane, int x, int y) { return std::floor(noise(plane, x, y)); };
  const Options cropped{{"crop", "30:14:4:2"}, {"width", "30"}, {"height", "14"}};
  const Stream expected = encode_finely({PaintedFrame(WARPENC_FORMAT_I420, 36, 18, whole).frame}, cropped);
  for (const warpenc_format format : {WARPENC_FORMAT_I010, WARPENC_FORMAT_P010})
    EXPECT_TRUE(same_bytes(encode_finely({PaintedFrame(format, 36, 18, whole).frame}, on_backend(cropped)), expected));
}

TEST_P(Colours, TenBitsKeepTheirMeanBetweenTwoLevels) {
  const Patches between{{100.5, 60.5, 200.5}, {101.5, 61.5, 201.5}};
  const Stream stream = encode_finely({PaintedFrame(WARPENC_FORMAT_I010, between).frame}, on_backend());
  EXPECT_TRUE(shows(stream.reconstructions[0], between, 0.3));
}

TEST_P(Colours, HdrBecomesBt709WithItsDarkerTonesAsTheyWere) {
  for (const auto& [input, code] : {std::pair{kPq, &as_pq}, {kHlg, &as_hlg}, {"undef:smpte2084:undef:undef", &as_pq}}) {
    const PaintedFrame hdr(WARPENC_FORMAT_P010, each_as(kDarkTones, code));
    const Stream stream = encode_finely({hdr.frame}, on_backend({{"input-color", input}}));
    EXPECT_TRUE(shows(stream.reconstructions[0], each_as(kDarkTones, ycbcr_of, 1, false))) << input;
    EXPECT_EQ(tags_of(stream), kBt709);
  }
}

TEST_P(Colours, HighlightsStayApartUpToTheStatedPeak) {
  PaintedFrame hdr(WARPENC_FORMAT_I010, each_as(greys_in_nits({203, 400, 1000, 4000}), as_pq));
  std::vector frames{hdr.frame, hdr.frame};
  frames[1].peak_nits = 4000;
  const Stream stream = encode_finely(frames, on_backend({{"input-color", kPq}}));
  EXPECT_TRUE(shows(stream.reconstructions[0], {{202, 128, 128}, {221, 128, 128}, {235, 128, 128}, {235, 128, 128}}));
  EXPECT_TRUE(shows(stream.reconstructions[1], {{199, 128, 128}, {215, 128, 128}, {227, 128, 128}, {235, 128, 128}}));
}

TEST_P(Colours, AFrameOfAnotherColourIsBroughtToTheStreams) {
  PaintedFrame sd(WARPENC_FORMAT_NV12, each_as(kDarkTones, ycbcr_of, 6, true));
  sd.frame.colour = {6, 6, 6, WARPENC_RANGE_FULL, 0};
  PaintedFrame hlg(WARPENC_FORMAT_I010, each_as(kDarkTones, as_hlg));
  hlg.frame.colour = {9, 18, 9, WARPENC_RANGE_LIMITED, 0};
  for (const auto& [input, expected] : {std::pair{"bt709:bt709:bt709:tv", each_as(kDarkTones, ycbcr_of, 1, false)},
                                        {kPq, each_as(kDarkTones, as_pq)},
                                        {kHlg, each_as(kDarkTones, as_hlg)}}) {
    const PaintedFrame own(WARPENC_FORMAT_I420, expected);
    const Stream stream = encode_finely({own.frame, sd.frame, hlg.frame, own.frame},
                                        on_backend({{"input-color", input}, {"keep-color", "on"}}));
    for (const Picture& picture : stream.reconstructions) EXPECT_TRUE(shows(picture, expected)) << input;
  }
}

TEST_P(Colours, EveryConversionGivesTheBytesOfTheCpu) {
  for (const warpenc_format format :
       {WARPENC_FORMAT_I420, WARPENC_FORMAT_NV12, WARPENC_FORMAT_I010, WARPENC_FORMAT_P010}) {
    const PaintedFrame odd(format, 37, 19, noise);
    std::vector<warpenc_frame> frames(4, odd.frame);
    frames[1].colour = {9, 16, 9, WARPENC_RANGE_LIMITED, 3};
    frames[2].colour = {12, 18, 1, WARPENC_RANGE_FULL, 6};
    frames[3].colour = {1, 1, 6, WARPENC_RANGE_FULL, 2};
    const Options options{{"input-color", "bt709:bt709:bt709:tv"}, {"scale", "on"}};
    EXPECT_TRUE(same_bytes(encode_finely(frames, on_backend(options)), encode_finely(frames, options))) << format;
  }
}

// A change of matrix adds some chroma to luma. On a steep ramp, that of half a pixel away would be wrong by a level.
TEST(Colour, LumaFollowsTheChromaAtItsOwnPlace) {
  for (int location = 0; location < 6; ++location) {
    const double site_x = location % 2 * 0.5;
    const double site_y = location < 2 ? 0.5 : location < 4 ? 0 : 1;
    const auto ramp = [&](int matrix, int plane, int x, int y) {
      const double across = plane == 0 ? x : 2 * x + site_x;
      const double down = plane == 0 ? y : 2 * y + site_y;
      return ycbcr_of({down / 7, 1 - (across + down) / 14, across / 7}, matrix)[plane];
    };
    PaintedFrame sd(WARPENC_FORMAT_I010, 8, 8, std::bind_front(ramp, 6));
    sd.frame.colour.matrix = 6;
    const Picture hd = encode_finely({sd.frame}, {{"colormatrix", "bt709"}, {"chromaloc", std::to_string(location)}})
                           .reconstructions[0];
    double drift = 0;
    for (int y = 1; y < 7; ++y) {
      for (int x = 1; x < 7; ++x) drift += (hd.row(0, y)[x] - ramp(1, 0, x, y)) / 36;
    }
    EXPECT_NEAR(drift, 0, 0.3) << location;
  }
}

TEST(Colour, HdrStaysWhereItIsAskedFor) {
  const Patches patches = each_as(kDarkTones, as_pq);
  const PaintedFrame hdr(WARPENC_FORMAT_I010, patches);
  for (const Options& options : {Options{{"input-color", kPq}, {"keep-color", "on"}},
                                 {{"input-color", kPq}, {"transfer", "smpte2084"}},
                                 {{"colorprim", "9"}, {"transfer", "16"}, {"colormatrix", "9"}, {"range", "tv"}}}) {
    const Stream stream = encode_finely({hdr.frame}, options);
    EXPECT_TRUE(shows(stream.reconstructions[0], patches));
    EXPECT_EQ(tags_of(stream), Tags({9, 16, 9, WARPENC_RANGE_LIMITED}));
  }
}

TEST(Colour, WhatPlayersShowRightIsLeftAlone) {
  const PaintedFrame any(WARPENC_FORMAT_I420, 32, 16, noise);
  for (const auto& [codec, input] : {std::pair{"h264", "bt2020:bt2020-10:bt2020nc:pc"},
                                     {"h264", "undef:undef:ycgco:undef"},
                                     {"mpeg4", "bt470bg:gamma28:bt470bg:tv"},
                                     {"mpeg4", "undef:undef:undef:undef"}}) {
    EXPECT_TRUE(same_pictures(encode_finely({any.frame}, {{"codec", codec}, {"input-color", input}}).reconstructions,
                              encode_finely({any.frame}, {{"codec", codec}}).reconstructions))
        << input;
  }
}

TEST(Colour, AStreamWithNoTagsGetsTheMatrixThatPlayersAssume) {
  for (const auto& [width, matrix] : {std::pair{16, 6}, {1280, 1}}) {
    PaintedFrame red(WARPENC_FORMAT_I420, Patches(width / 16, ycbcr_of({1, 0, 0}, 9)));
    red.frame.colour.matrix = 9;
    EXPECT_TRUE(shows(encode_finely({red.frame}, {}).reconstructions[0], {ycbcr_of({1, 0, 0}, matrix)})) << width;
  }
}

TEST(Colour, LinearLightGetsTheCurveOfSrgb) {
  const PaintedFrame linear(WARPENC_FORMAT_I010, {ycbcr_of({0.18, 0.18, 0.18}, 1)});
  const Stream stream = encode_finely({linear.frame}, {{"input-color", "bt709:linear:bt709:tv"}});
  EXPECT_TRUE(shows(stream.reconstructions[0], {{117, 128, 128}}));
  EXPECT_EQ(tags_of(stream), kBt709);
}

TEST(Colour, Mpeg4BecomesBt601InLimitedRangeUnlessAsked) {
  const Patches patches = each_as(kBrightTones, ycbcr_of, 1, true);
  const PaintedFrame hd(WARPENC_FORMAT_I420, patches);
  const auto encoded = [&](const Options& options) {
    return encode_finely({hd.frame}, with({{"codec", "mpeg4"}, {"input-color", "bt709:bt709:bt709:pc"}}, options));
  };
  EXPECT_TRUE(shows(encoded({}).reconstructions[0], each_as(kBrightTones, ycbcr_of, 6, false)));
  EXPECT_EQ(tags_of(encoded({})), kBt601);
  EXPECT_TRUE(shows(encoded({{"colormatrix", "bt709"}}).reconstructions[0], each_as(kBrightTones, ycbcr_of, 1, false)));
  EXPECT_TRUE(shows(encoded({{"keep-color", "on"}}).reconstructions[0], patches));
  EXPECT_EQ(tags_of(encoded({{"keep-color", "on"}})), Tags({1, 1, 1, WARPENC_RANGE_FULL}));

  const PaintedFrame hdr(WARPENC_FORMAT_P010, each_as(kDarkTones, as_hlg));
  const Stream from_hdr = encode_finely({hdr.frame}, {{"codec", "mpeg4"}, {"input-color", kHlg}});
  EXPECT_TRUE(shows(from_hdr.reconstructions[0], each_as(kDarkTones, ycbcr_of, 6, false)));
  EXPECT_EQ(tags_of(from_hdr), kBt601);
}

TEST(Colour, RgbBecomesBt601InMpeg4) {
  constexpr std::array<uint8_t, 3> kRed{255, 0, 0};
  auto tensor = sized<warpenc_tensor>();
  tensor.data = kRed.data();
  tensor.frames = tensor.channel_stride = 1;
  tensor.width = tensor.height = 16;
  Recorder recorder({Content::kFlat, 16, 16, 0}, {{"codec", "mpeg4"}, {"rgb", "on"}, {"qp", "1"}});
  recorder.encoder().send(tensor);
  const Stream stream = recorder.finish();
  EXPECT_TRUE(shows(stream.reconstructions[0], {{81, 90, 240}}));
  EXPECT_EQ(tags_of(stream), kBt601);
}

TEST(Colour, WhatCannotBeConvertedIsRefusedByName) {
  const PaintedFrame any(WARPENC_FORMAT_I010, 16, 16, noise);
  const auto at_open = [&](const Options& options) { return refusal(any.frame, options, WARPENC_ERROR_SETTING); };
  EXPECT_PRED_FORMAT2(IsSubstring, "14 (ictcp)", at_open({{"input-color", "9:16:14:tv"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "Dolby Vision profile 5", at_open({{"input-color", "9:16:15:pc"}}));
  EXPECT_EQ("accepted", at_open({{"input-color", "9:16:14:tv"}, {"keep-color", "on"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "input-color \"9:16\"", at_open({{"input-color", "9:16"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "contradict", at_open({{"input-color", kPq}, {"rgb", "on"}}));

  const auto changed = [&](const std::function<void(warpenc_frame&)>& change) {
    warpenc_frame frame = any.frame;
    change(frame);
    return refusal(frame, {{"colormatrix", "bt709"}}, WARPENC_ERROR_ARGUMENT);
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "8 (ycgco)", changed([](warpenc_frame& frame) { frame.colour.matrix = 8; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "transfer is 256",
                      changed([](warpenc_frame& frame) { frame.colour.transfer = 256; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "peak_nits is -1", changed([](warpenc_frame& frame) { frame.peak_nits = -1; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "icc_profile is NULL",
                      changed([](warpenc_frame& frame) { frame.icc_profile_size = 9; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "is 16: use 32", changed([](warpenc_frame& frame) { frame.pitches[0] = 16; }));
  EXPECT_THROW((void)Encoder(make_settings({Content::kFlat, 16, 16, 0})).borrow(WARPENC_FORMAT_P010), Error);
}

}  // namespace
}  // namespace warpenc::test
