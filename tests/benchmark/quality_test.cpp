// run_test.py compares these metrics with FFmpeg's filters.
#include "tests/benchmark/measure/quality.h"

#include <gtest/gtest.h>

#include "tests/benchmark/landscape.h"
#include "tests/benchmark/measure/metrics.h"

namespace warpenc::bench {
namespace {

TEST(Metrics, SquaredErrorSkipsThePaddingOfRows) {
  const uint8_t a[] = {0, 10, 99, 255, 7, 99};
  const uint8_t b[] = {255, 13, 0, 7};
  EXPECT_EQ(squared_error({a, 3, 2, 2}, {b, 2, 2, 2}), 2 * 255 * 255 + 9);
}

TEST(Metrics, PsnrFollowsItsDefinition) {
  EXPECT_NEAR(psnr(255 * 255 / 1000.0, 8), 30, 1e-9);
  EXPECT_EQ(psnr(0, 8), kMaxDecibels);
  EXPECT_EQ(combined_psnr({40, 44, 52}), 42);
}

TEST(Metrics, SsimSpansEqualToOppositePicturesWithoutOverflow) {
  std::vector<uint8_t> stripes(16 * 16 + 1);
  for (size_t i = 0; i < stripes.size(); i += 2) stripes[i] = 255;
  const Plane plane{stripes.data(), 16, 16, 16};
  EXPECT_EQ(ssim(plane, plane), 1);
  EXPECT_NEAR(ssim(plane, {stripes.data() + 1, 16, 16, 16}), -1, 0.01);
  EXPECT_NEAR(ssim_decibels(0.99), 20, 1e-9);
}

TEST(BenchClip, PlaysForwardsAndBackwardsWithoutRepeatingAFrame) {
  const Clip clip = make_landscape(16, 16, 3);
  int frame = 0;
  for (const int shown : {0, 1, 2, 1, 0, 1, 2}) EXPECT_EQ(clip.plane(frame++, 0).data, clip.frames[shown]);
}

class LosslessStream : public testing::Test {
 protected:
  Clip clip_ = make_landscape(72, 40, 4);
  Stream stream_ = encode_clip(open_x264, clip_, {{"qp", "0"}});
};

TEST_F(LosslessStream, ScoresTheMost) {
  const Quality quality = measure_quality(clip_, stream_);
  EXPECT_EQ(quality.psnr, kMaxDecibels);
  EXPECT_EQ(quality.ssim, kMaxDecibels);
}

TEST_F(LosslessStream, IsRefusedWithAFrameMissing) {
  stream_.packets.pop_back();
  EXPECT_THROW(measure_quality(clip_, stream_), std::runtime_error);
}

TEST_F(LosslessStream, IsCheckedAgainstItsReconstruction) {
  stream_.packets[0].reconstruction_hash = hash_picture({clip_.plane(0, 0), clip_.plane(0, 1), clip_.plane(0, 2)});
  EXPECT_NO_THROW(measure_quality(clip_, stream_));
  stream_.packets[0].reconstruction_hash = hash_picture({clip_.plane(0, 0), clip_.plane(0, 1), clip_.plane(1, 2)});
  EXPECT_THROW(measure_quality(clip_, stream_), std::runtime_error);
}

}  // namespace
}  // namespace warpenc::bench
