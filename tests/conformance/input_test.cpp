// Cropping, scaling, denoising and tensors.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "tests/conformance/loose_frame.h"
#include "tests/support/backend.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;

const Options kExact{{"qp", "1"}, {"preset", "ultrafast"}};

Stream encode_as(int width, int height, const std::vector<Picture>& pictures, const Options& options,
                 warpenc_format format = WARPENC_FORMAT_I420) {
  Recorder recorder({Content::kFlat, width, height, 0}, with(kExact, options));
  for (int64_t pts = 0; const Picture& picture : pictures)
    recorder.send(LooseFrame(picture, {format, picture.width + 6}, pts++).frame);
  return recorder.finish();
}

Picture painted(int width, int height, const std::function<double(int, int, int)>& sample) {
  Picture picture(width, height);
  for (int plane = 0; plane < 3; ++plane) {
    for (int y = 0; y < picture.plane_height(plane); ++y) {
      for (int x = 0; x < picture.plane_width(plane); ++x)
        picture.row(plane, y)[x] = static_cast<uint8_t>(std::lround(sample(plane, x, y)));
    }
  }
  return picture;
}

// One smooth scene at any size, with chroma on the left-hand sites.
Picture waves(int width, int height) {
  return painted(width, height, [&](int plane, int x, int y) {
    const double across = (plane == 0 ? x + 0.5 : 2 * x + 0.5) / width;
    const double down = (plane == 0 ? y + 0.5 : 2 * y + 1.0) / height;
    return 128 + 100 * std::cos((4 - plane) * M_PI * across) * std::cos(2 * M_PI * down);
  });
}

double mean_squared_error(const Picture& a, const Picture& b, int plane) {
  return static_cast<double>(squared_error(a, b, plane)) / a.plane_width(plane) / a.plane_height(plane);
}

WARPENC_BACKEND_SUITE(Input, "cpu", "check", "cuda");

TEST_P(Input, ScalingKeepsThePictureInPlaceWhateverTheSize) {
  const std::vector<Picture> pictures{waves(320, 180), waves(64, 48), waves(96, 64), waves(500, 40)};
  const Stream stream = encode_as(96, 64, pictures, on_backend({{"scale", "on"}}), WARPENC_FORMAT_NV12);
  for (const Picture& scaled : stream.reconstructions) {
    for (int plane = 0; plane < 3; ++plane) EXPECT_LT(mean_squared_error(scaled, waves(96, 64), plane), 0.5) << plane;
  }
  EXPECT_TRUE(same_bytes(stream, encode_as(96, 64, pictures, {{"scale", "on"}})));
}

TEST_P(Input, ScalingDownLeavesNoAliases) {
  const Picture stripes =
      painted(300, 200, [](int, int x, int y) { return 128 + 100 * std::cos(2.2 * x) * std::cos(2.6 * y); });
  const Picture scaled = encode_as(96, 64, {stripes}, on_backend({{"scale", "on"}})).reconstructions.at(0);
  EXPECT_LT(mean_squared_error(scaled, painted(96, 64, [](int, int, int) { return 128; }), 0), 1);
}

TEST_P(Input, CroppingTakesThatPart) {
  const Picture whole = Clip{Content::kNoise, 80, 60, 1}.picture(0);
  const Picture part = painted(48, 32, [&](int plane, int x, int y) {
    return whole.row(plane, y + (plane == 0 ? 28 : 14))[x + (plane == 0 ? 6 : 3)];
  });
  for (const warpenc_format format : {WARPENC_FORMAT_I420, WARPENC_FORMAT_NV12}) {
    EXPECT_TRUE(same_bytes(encode_as(48, 32, {whole}, on_backend({{"crop", "48:32:6:28"}}), format),
                           encode_as(48, 32, {part}, {})));
  }
  EXPECT_THROW(encode_as(48, 32, {whole}, on_backend({{"crop", "48:32:6:30"}})), Error);
  EXPECT_THROW(encode_as(48, 32, {whole}, on_backend({{"crop", "50:32:0:0"}})), Error);
}

TEST_P(Input, DenoisingHalvesNoiseAndLeavesNoTrail) {
  const std::vector<Picture> clean = Clip{Content::kObjects, 96, 64, 6}.pictures();
  std::vector<Picture> noisy = clean;
  for (int index = 0; index < 6; ++index) {
    const Picture noise = Clip{Content::kNoise, 96, 64, 6}.picture(index);
    std::ranges::transform(clean[index].samples, noise.samples, noisy[index].samples.begin(),
                           [](int sample, int random) { return std::clamp(sample + random % 13 - 6, 0, 255); });
  }
  const Stream stream = encode_as(96, 64, noisy, on_backend({{"denoise", "on"}}));
  EXPECT_LT(mean_squared_error(stream.reconstructions[5], clean[5], 0), mean_squared_error(noisy[5], clean[5], 0) / 2);
  EXPECT_TRUE(same_bytes(stream, encode_as(96, 64, noisy, {{"denoise", "on"}})));
}

constexpr int kFrames = 2;
constexpr int kWidth = 34;
constexpr int kHeight = 18;

using Strides = std::array<ptrdiff_t, 4>;  // In samples: of frames, rows, pixels and channels.

template <typename Sample>
Stream encode_tensor(warpenc_sample_type type, const Strides& strides, const Options& options,
                     const std::function<void(warpenc_tensor&)>& change = {}) {
  std::vector<Sample> memory(size_t{16} * kFrames * kWidth * kHeight);
  Sample* first = memory.data() + memory.size() / 2;
  for (int i = 0; i < 3 * kFrames * kWidth * kHeight; ++i) {
    const int pixel = i / 3;
    first[pixel / (kWidth * kHeight) * strides[0] + pixel / kWidth % kHeight * strides[1] +
          pixel % kWidth * strides[2] + i % 3 * strides[3]] = i * i % 251;
  }
  auto tensor = sized<warpenc_tensor>();
  tensor.data = first;
  tensor.type = type;
  tensor.frames = kFrames;
  tensor.width = kWidth;
  tensor.height = kHeight;
  tensor.white = 255;
  const auto bytes = static_cast<ptrdiff_t>(sizeof(Sample));
  tensor.frame_stride = bytes * strides[0];
  tensor.row_stride = bytes * strides[1];
  tensor.pixel_stride = bytes * strides[2];
  tensor.channel_stride = bytes * strides[3];
  if (change) change(tensor);
  Recorder recorder({Content::kFlat, kWidth, kHeight, 0}, with(with(kExact, {{"rgb", "on"}}), options));
  recorder.encoder().send(tensor);
  return recorder.finish();
}

constexpr ptrdiff_t kRow = kWidth;
constexpr ptrdiff_t kArea = kRow * kHeight;
constexpr Strides kPacked{3 * kArea, 3 * kRow, 3, 1};

TEST_P(Input, TensorsGiveTheSameBytesInAnyTypeAndLayout) {
  const Stream expected = encode_tensor<uint8_t>(WARPENC_SAMPLE_UINT8, kPacked, {});
  EXPECT_EQ(expected.packets.at(1).pts, 1);
  for (const Strides& strides :
       {kPacked, Strides{4 * kArea, 4 * kRow, 4, -1}, Strides{kArea, kRow, 1, kFrames * kArea},
        Strides{-3 * kArea, -kRow, -1, kArea}, Strides{1, 3 * kFrames, ptrdiff_t{3} * kFrames * kHeight, kFrames},
        Strides{6 * kArea, 2 * kRow, 2, -2 * kArea}}) {
    EXPECT_TRUE(same_bytes(encode_tensor<uint8_t>(WARPENC_SAMPLE_UINT8, strides, on_backend()), expected));
    EXPECT_TRUE(same_bytes(encode_tensor<float>(WARPENC_SAMPLE_FLOAT32, strides, on_backend()), expected));
  }
  EXPECT_TRUE(same_bytes(encode_tensor<double>(WARPENC_SAMPLE_FLOAT64, kPacked, on_backend()), expected));
}

TEST_P(Input, BadTensorsAreRefusedByName) {
  const auto refusal = [](const std::function<void(warpenc_tensor&)>& change,
                          const Options& options = {}) -> std::string {
    try {
      encode_tensor<float>(WARPENC_SAMPLE_FLOAT32, kPacked, on_backend(options), change);
    } catch (const Error& error) {
      return error.status() == WARPENC_ERROR_ARGUMENT ? error.what() : "another status";
    }
    return "accepted";
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "rgb", refusal({}, {{"rgb", "off"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "33x18", refusal([](warpenc_tensor& tensor) { --tensor.width; }));
  EXPECT_EQ("accepted", refusal([](warpenc_tensor& tensor) { tensor.repeat_edge = --tensor.width; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "data", refusal([](warpenc_tensor& tensor) { tensor.data = nullptr; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "frames is 0", refusal([](warpenc_tensor& tensor) { tensor.frames = 0; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "multiples", refusal([](warpenc_tensor& tensor) { ++tensor.row_stride; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "black is 255", refusal([](warpenc_tensor& tensor) { tensor.black = 255; }));
  EXPECT_PRED_FORMAT2(IsSubstring, "type is -1",
                      refusal([](warpenc_tensor& tensor) { std::memset(&tensor.type, 255, sizeof tensor.type); }));
}

}  // namespace
}  // namespace warpenc::test
