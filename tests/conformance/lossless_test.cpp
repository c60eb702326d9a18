// Lossless streams. The soak test has random ones.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/conformance/slice_watch.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;

Options lossless(int depth, const Options& options = {}) {
  return with({{"qp", "0"}, {"output-depth", std::to_string(depth)}}, options);
}

testing::AssertionResult comes_back(const Stream& stream, const std::vector<Picture>& pictures) {
  return same_pictures(FfmpegDecoder().decode_all(stream.packets), pictures);
}

warpenc_tensor grey_tensor(const std::vector<uint16_t>& values, int width, float white) {
  auto tensor = sized<warpenc_tensor>();
  tensor.data = values.data();
  tensor.channels = WARPENC_CHANNELS_GREY;
  tensor.type = WARPENC_SAMPLE_UINT16;
  tensor.frames = 1;
  tensor.width = width;
  tensor.height = static_cast<int>(values.size()) / width;
  tensor.pixel_stride = 2;
  tensor.row_stride = ptrdiff_t{2} * width;
  tensor.white = white;
  return tensor;
}

std::string refusal(const Options& options, const auto& frame) {
  try {
    Recorder({Content::kFlat, frame.width, frame.height, 1}, options).encoder().send(frame);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

WARPENC_BACKEND_SUITE(Lossless, "cpu", "cuda");

TEST_P(Lossless, EveryKindOfPictureComesBack) {
  for (int content = 0; content < kContentCount; ++content) {
    for (const int depth : {8, 10}) {
      const Clip clip{static_cast<Content>(content), 70, 50, 6, 0, depth};
      const Stream stream = encode(clip, on_backend(lossless(depth)));
      EXPECT_TRUE(comes_back(stream, clip.pictures())) << clip;
      EXPECT_EQ(stream.info.profile, 244);
    }
  }
}

TEST_P(Lossless, EveryGreyLevelComesBack) {
  for (const int depth : {8, 10}) {
    std::vector<uint16_t> values(1024);
    for (int i = 0; i < 1024; ++i) values[i] = i * 37 % (1 << depth);
    Recorder recorder({Content::kFlat, 32, 32, 1}, on_backend(lossless(depth, {{"rgb", "on"}})));
    recorder.encoder().send(grey_tensor(values, 32, static_cast<float>((1 << depth) - 1)));
    FfmpegDecoder decoder;
    const Picture shown = decoder.decode_all(recorder.finish().packets).at(0);
    EXPECT_EQ(decoder.context().color_range, AVCOL_RANGE_JPEG);
    EXPECT_EQ(decoder.context().colorspace, AVCOL_SPC_SMPTE170M);
    for (int i = 0; i < 1536; ++i) ASSERT_EQ(shown.at(0, i, 0), i < 1024 ? values[i] : 1 << (depth - 1)) << i;
  }
}

TEST_P(Lossless, StretchedValuesStayApart) {
  std::vector<uint16_t> values(1024);
  for (int i = 0; i < 1024; ++i) values[i] = i % 201;
  Recorder recorder({Content::kFlat, 32, 32, 1}, on_backend(lossless(8, {{"rgb", "on"}})));
  recorder.encoder().send(grey_tensor(values, 32, 200));
  const Picture shown = recorder.finish().reconstructions.at(0);
  for (int i = 0; i < 1024; ++i) ASSERT_EQ((shown.at(0, i, 0) * 200 + 127) / 255, values[i]) << i;
}

TEST_P(Lossless, WhatWouldBeLostIsRefused) {
  const std::vector<uint16_t> values(size_t{3} * 16 * 16);
  const Options options = on_backend(lossless(8, {{"rgb", "on"}}));
  warpenc_tensor tensor = grey_tensor(values, 16, 255);
  tensor.height = 16;
  EXPECT_EQ(refusal(options, tensor), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "limited range", refusal(with(options, {{"range", "tv"}}), tensor));
  tensor.white = 1023;
  EXPECT_PRED_FORMAT2(IsSubstring, "span 1023", refusal(options, tensor));
  tensor.white = 1;
  tensor.type = WARPENC_SAMPLE_FLOAT16;
  EXPECT_PRED_FORMAT2(IsSubstring, "floats", refusal(options, tensor));
  tensor.type = WARPENC_SAMPLE_UINT8;
  tensor.channels = WARPENC_CHANNELS_RGB;
  EXPECT_PRED_FORMAT2(IsSubstring, "RGB", refusal(options, tensor));

  const Picture picture(16, 16, 10);
  warpenc_frame frame = picture.frame(0);
  EXPECT_PRED_FORMAT2(IsSubstring, "output-depth", refusal(on_backend(lossless(8)), frame));
  frame.colour.range = WARPENC_RANGE_FULL;
  EXPECT_PRED_FORMAT2(IsSubstring, "colour", refusal(on_backend(lossless(10)), frame));
}

TEST_P(Lossless, HdrIsNotToneMapped) {
  const Clip clip{Content::kSlowPan, 32, 32, 2};
  const Stream stream = encode(clip, on_backend(lossless(8, {{"input-color", "9:16:9:tv"}})));
  EXPECT_TRUE(comes_back(stream, clip.pictures()));
  EXPECT_EQ(stream.info.colour.transfer, 16);
}

// Noise of every strength, each after a row of sparse dots that has taught CABAC to expect the opposite.
std::vector<Picture> surprises(int depth) {
  Random random(depth);
  std::vector<Picture> pictures;
  for (int strength = 2; strength < 1 << (depth - 1); strength += 1 + strength / 6) {
    Picture& picture = pictures.emplace_back(128, 32, depth);
    for (int plane = 0; plane < 3; ++plane) {
      for (int y = 0; y < picture.plane_height(plane); ++y) {
        for (int x = 0; x < picture.plane_width(plane); ++x) {
          const bool is_loud = 2 * y >= picture.plane_height(plane) && 8 * x >= 7 * picture.plane_width(plane);
          const int noise = is_loud ? random.between(-strength, strength) : x % 4 == 3 && y % 4 == 3;
          picture.set(plane, x, y, (1 << (depth - 1)) + noise);
        }
      }
    }
  }
  return pictures;
}

TEST_P(Lossless, NoMacroblockPassesItsLimit) {
  for (const int depth : {8, 10}) {
    const std::vector<Picture> pictures = surprises(depth);
    for (const Options& options : {Options{{"keyint", "1"}}, {{"scenecut", "0"}}, {{"cabac", "off"}}}) {
      const SliceFacts facts = watch_slices(
          [&] { EXPECT_TRUE(comes_back(encode_pictures(pictures, on_backend(lossless(depth, options))), pictures)); });
      EXPECT_LE(facts.largest_mb_bits, 128 + 384 * depth);
      EXPECT_GT(facts.pcm_macroblocks, 0);
    }
  }
}

// With its padding, such a picture is one macroblock that comes near the limit, coded with the odds of a new slice.
TEST_P(Lossless, ASlicesFirstMacroblockKeepsToItsLimit) {
  for (const Clip& clip : {Clip{Content::kNoise, 12, 8, 600, 7}, Clip{Content::kNoise, 8, 12, 600, 7}}) {
    const Options options = on_backend(lossless(8, {{"scenecut", "0"}, {"ref", "4"}}));
    const SliceFacts facts = watch_slices([&] { EXPECT_TRUE(comes_back(encode(clip, options), clip.pictures())); });
    EXPECT_LE(facts.largest_mb_bits, 3200);
  }
}

// Labels that differ by one level, which a lossy encoder would not tell apart.
TEST_P(Lossless, AMaskThatMovesIsCopied) {
  std::vector<Picture> pictures;
  for (int index = 0; index < 8; ++index) {
    Picture& mask = pictures.emplace_back(128, 96);
    std::ranges::fill(mask.samples, 128);
    for (int i = 0; i < 128 * 96; ++i) {
      const int x = i % 128 - 40 - 5 * index;
      const int y = i / 128 - 40 - 2 * index;
      mask.samples[i] = x * x + y * y < 900 ? 1 + hash((x + 128) / 5, (y + 128) / 7, 0) % 3 : 0;
    }
  }
  const Stream stream = encode_pictures(pictures, on_backend(lossless(8)));
  EXPECT_TRUE(comes_back(stream, pictures));
  EXPECT_LT(stream.size(), 2 * stream.packets[0].size);
}

}  // namespace
}  // namespace warpenc::test
