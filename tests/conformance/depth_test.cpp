// Streams of 10 bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/conformance/level_check.h"
#include "tests/conformance/slice_watch.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

Options deep(const Options& options = {}) { return with({{"output-depth", "10"}}, options); }

double mean_squared_error(const std::vector<Picture>& a, const std::vector<Picture>& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(squared_error(a[i], b.at(i), 0));
  return sum / static_cast<double>(a.size() * a[0].width * a[0].height);
}

WARPENC_BACKEND_SUITE(TenBits, "cpu", "cuda");
WARPENC_BACKEND_SUITE(TenBitKernels, "check", "cuda");

TEST_P(TenBitKernels, GiveTheBytesOfTheCpu) {
  const Clip clip{Content::kCuts, 80, 48, 10, 3, 10};
  for (const Options& options : {Options{{"denoise", "on"}}, {{"preset", "slow"}, {"qp", "3"}}, {{"qp", "0"}}}) {
    EXPECT_TRUE(same_bytes(encode(clip, on_backend(deep(options))), encode(clip, deep(options))));
  }
}

TEST_P(TenBits, EveryQpWithBothEntropyCoders) {
  for (uint32_t qp = 1; qp <= 63; ++qp) {
    const Options options = deep({{"qp", std::to_string(qp)}, {"cabac", qp % 2 == 0 ? "on" : "off"}});
    const Stream stream = encode({Content::kObjects, 64, 48, 4, qp, 10}, on_backend(options));
    ASSERT_TRUE(decodes_exactly(stream)) << "qp " << qp;
    EXPECT_EQ(stream.info.profile, 110);
    EXPECT_EQ(stream.packets.at(1).qp, qp);
  }
}

// Black beside white gives the largest coefficients, and a checkerboard the largest of the highest frequency.
TEST_P(TenBits, TheHardestPicturesOverflowNothing) {
  for (const uint32_t seed : {0, 1, 3, 7}) {
    const Clip clip{Content::kCheckerboard, 64, 48, 3, seed, 10};
    std::vector<Picture> pictures = clip.pictures();
    for (const int level : {0, 1023, 0}) {
      Picture& flat = pictures.emplace_back(clip.width, clip.height, 10);
      for (int i = 0; i < 3 * clip.width * clip.height / 2; ++i) flat.set(0, i, 0, i % 32 < 16 ? level : 1023 - level);
    }
    for (const int qp : {1, 13, 24, 40, 63}) {
      const Options options =
          deep({{"qp", std::to_string(qp)}, {"scenecut", "0"}, {"psy-rd", "10:10"}, {"temporal-filter", "off"}});
      const Stream stream = encode_pictures(pictures, on_backend(options));
      ASSERT_TRUE(decodes_exactly(stream)) << "seed " << seed << ", qp " << qp;
      // B-frames have up to 6 more.
      const double step = std::exp2((qp + 6 - 4) / 6.0);
      EXPECT_LT(mean_squared_error(stream.reconstructions, pictures), step * step) << "seed " << seed << ", qp " << qp;
    }
  }
}

TEST_P(TenBits, NoMacroblockPassesItsLimit) {
  for (uint32_t qp = 1; qp <= 24; qp += 2) {
    for (const char* cabac : {"on", "off"}) {
      const Options options = on_backend(deep({{"qp", std::to_string(qp)}, {"cabac", cabac}, {"scenecut", "0"}}));
      const SliceFacts facts = watch_slices([&] {
        EXPECT_TRUE(decodes_exactly(encode({Content::kNoise, 64, 48, 3, qp, 10}, options)));
      });
      EXPECT_LE(facts.largest_mb_bits, 128 + 3840) << "qp " << qp;
      EXPECT_TRUE(qp > 5 || facts.pcm_macroblocks > 0) << "qp " << qp;
    }
  }
}

TEST_P(TenBits, LargePicturesGetAHigherLevelOrMoreSlices) {
  const Clip clip{Content::kFlat, 1280, 720, 1, 0, 10};
  const Stream free = encode(clip, on_backend(deep({{"preset", "superfast"}})));
  EXPECT_EQ(free.info.level, 50);
  EXPECT_TRUE(keeps_its_level(free, 25));
  const Stream bound = encode(clip, on_backend(deep({{"preset", "superfast"}, {"level", "3.1"}})));
  EXPECT_EQ(bound.info.level, 31);
  EXPECT_TRUE(keeps_its_level(bound, 25));
}

TEST_P(TenBits, ErrorsAreReportedInTheirOwnLevels) {
  const Clip clip{Content::kNoise, 70, 50, 1, 0, 10};
  const Stream stream = encode(clip, on_backend(deep({{"psnr", "on"}, {"qp", "63"}})));
  for (int plane = 0; plane < 3; ++plane)
    EXPECT_EQ(stream.packets.at(0).squared_error[plane],
              squared_error(clip.picture(0), stream.reconstructions.at(0), plane));
}

TEST_P(TenBits, ACrfMeansWhatItDoesAtEightBits) {
  Clip clip{Content::kSlowPan, 160, 96, 12};
  const Stream shallow = encode(clip, on_backend());
  const double shallow_error = mean_squared_error(shallow.reconstructions, clip.pictures());
  clip.depth = 10;
  const Stream stream = encode(clip, on_backend(deep()));
  EXPECT_NEAR(static_cast<double>(stream.size()) / static_cast<double>(shallow.size()), 1, 0.1);
  EXPECT_NEAR(mean_squared_error(stream.reconstructions, clip.pictures()) / 16 / shallow_error, 1, 0.15);
}

TEST_P(TenBits, EveryInputFormatKeepsItsLevels) {
  const Options exact = on_backend(deep({{"qp", "0"}}));
  const Picture picture = Clip{Content::kNoise, 32, 16, 1, 0, 10}.picture(0);
  std::vector<uint16_t> p010;
  p010.reserve(size_t{32} * 24);
  for (int i = 0; i < 32 * 16; ++i) p010.push_back(picture.at(0, i, 0) << 6);
  for (int i = 0; i < 2 * 16 * 8; ++i) p010.push_back(picture.at(1 + i % 2, i / 2, 0) << 6);
  warpenc_frame frame = picture.frame(0);
  frame.format = WARPENC_FORMAT_P010;
  frame.planes[0] = p010.data();
  frame.planes[1] = &p010[size_t{32} * 16];
  frame.pitches[1] = 64;
  Recorder recorder({Content::kFlat, 32, 16, 2}, exact);
  recorder.send(frame);
  const Picture bytes = Clip{Content::kNoise, 32, 16, 1}.picture(0);
  recorder.send(bytes.frame(1));
  const Stream stream = recorder.finish();
  EXPECT_TRUE(same_picture(stream.reconstructions.at(0), picture));
  for (int i = 0; i < std::ssize(bytes.samples); ++i)
    ASSERT_EQ(stream.reconstructions.at(1).at(0, i, 0), 4 * bytes.samples[i]);
}

template <class Value>
Picture from_grey_ramp(warpenc_sample_type type, double white, const Options& options) {
  constexpr int kWidth = 2048;
  std::vector<Value> row(kWidth);
  for (int x = 0; x < kWidth; ++x) row[x] = static_cast<Value>(white * x / (kWidth - 1));
  auto tensor = sized<warpenc_tensor>();
  tensor.data = row.data();
  tensor.type = type;
  tensor.frames = 1;
  tensor.width = kWidth;
  tensor.height = 16;
  tensor.pixel_stride = sizeof(Value);
  Recorder recorder({Content::kFlat, kWidth, 16, 1}, with(options, {{"rgb", "on"}, {"qp", "1"}}));
  recorder.encoder().send(tensor);
  return recorder.finish().reconstructions.at(0);
}

TEST_P(TenBits, TensorsKeepMoreThanEightBits) {
  for (const bool full : {false, true}) {
    const Options options = on_backend(deep({{"range", full ? "pc" : "tv"}}));
    for (const Picture& picture : {from_grey_ramp<float>(WARPENC_SAMPLE_FLOAT32, 1, options),
                                   from_grey_ramp<uint16_t>(WARPENC_SAMPLE_UINT16, 65535, options)}) {
      for (int x = 0; x < picture.width; ++x) {
        ASSERT_NEAR(picture.at(0, x, 8), (full ? 0 : 64) + (full ? 1023.0 : 876.0) * x / (picture.width - 1), 1.2) << x;
        ASSERT_EQ(picture.at(1, x / 2, 4), 512);
      }
    }
  }
}

TEST_P(TenBits, EightBitsKeepTheMeanOfDeeperTensors) {
  const Options options = on_backend({{"range", "pc"}});
  const Picture picture = from_grey_ramp<float>(WARPENC_SAMPLE_FLOAT32, 4 / 255.0, options);
  for (int x = 0; x < picture.width; x += 8) {
    double sum = 0;
    for (int i = 0; i < 64; ++i) sum += picture.at(0, x + i % 8, i / 8);
    ASSERT_NEAR(sum / 64, 4 * (x + 3.5) / (picture.width - 1), 0.25) << x;  // Rounding is off by up to a half.
  }
}

TEST_P(TenBits, ScalingKeepsThem) {
  Picture ramp(256, 32, 10);
  for (int i = 0; i < 256 * 48; ++i) ramp.set(0, i, 0, i < 256 * 32 ? 768 + i % 256 : 1023);
  Recorder recorder({Content::kFlat, 512, 16, 1}, on_backend(deep({{"scale", "on"}, {"qp", "0"}})));
  recorder.send(ramp.frame(0));
  const Picture scaled = recorder.finish().reconstructions.at(0);
  for (int x = 8; x < 504; ++x) ASSERT_NEAR(scaled.at(0, x, 8), 768 + (x - 0.5) / 2, 0.6) << x;
  EXPECT_EQ(scaled.at(2, 100, 4), 1023);
}

TEST_P(TenBits, HdrKeepsItsTagsAndItsSamples) {
  const Clip clip{Content::kSlowPan, 64, 48, 2, 0, 10};
  for (const int transfer : {16, 18}) {
    const Options options = on_backend(deep({{"input-color", "9:" + std::to_string(transfer) + ":9:tv"}}));
    const Stream stream = encode(clip, options);
    FfmpegDecoder decoder;
    EXPECT_TRUE(same_pictures(decoder.decode_all(stream.packets), encode(clip, on_backend(deep())).reconstructions));
    EXPECT_EQ(decoder.context().color_trc, transfer);
    EXPECT_EQ(decoder.context().color_primaries, AVCOL_PRI_BT2020);
    EXPECT_EQ(decoder.context().colorspace, AVCOL_SPC_BT2020_NCL);
  }
}

TEST_P(TenBits, FadesGetWeights) {
  const Clip clip{Content::kFade, 96, 64, 12, 0, 10};
  const Stream weighted = encode(clip, on_backend(deep({{"bframes", "0"}})));
  EXPECT_TRUE(decodes_exactly(weighted));
  EXPECT_LT(weighted.size(), 0.8 * encode(clip, on_backend(deep({{"bframes", "0"}, {"weightp", "0"}}))).size());
}

}  // namespace
}  // namespace warpenc::test
