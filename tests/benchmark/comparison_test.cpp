#include <gtest/gtest.h>

#include <cstdio>

#include "tests/benchmark/landscape.h"
#include "tests/benchmark/measure/bd_rate.h"
#include "tests/benchmark/measure/quality.h"

namespace warpenc::bench {
namespace {

constexpr double kMostExtraBitsPercent = 15;

std::vector<RatePoint> psnr_curve(const char* name, OpenContender open, const Clip& clip, Options options) {
  options.insert({{"preset", "veryfast"}, {"tune", "psnr"}});
  std::vector<RatePoint> curve;
  for (const int crf : {20, 25, 30, 35}) {
    options["crf"] = std::to_string(crf);
    const Stream stream = encode_clip(open, clip, options);
    const Quality quality = measure_quality(clip, stream);
    std::printf("%-8s CRF %d: %7zu bytes, PSNR %.2f dB, %.0f frames/s\n", name, crf, quality.bytes, quality.psnr,
                clip.count() / stream.seconds);
    curve.push_back({static_cast<double>(quality.bytes), quality.psnr});
  }
  return curve;
}

TEST(Comparison, VeryfastCompressesLikeX264Veryfast) {
  const Clip clip = make_landscape(352, 208, 33);
  // x264's SIMD rate control rounds differently on each CPU, and can vary from run to run.
  const auto theirs = psnr_curve("x264", open_x264, clip, {{"threads", "1"}, {"cpu-independent", "1"}});
  const auto ours = psnr_curve("warpenc", open_warpenc, clip, {{"recon", "1"}});
  const auto percent = bd_rate(theirs, ours);
  ASSERT_TRUE(percent) << "the curves share no range of quality";
  std::printf("BD-rate %+.1f%%\n", *percent);
  EXPECT_LE(*percent, kMostExtraBitsPercent);
}

}  // namespace
}  // namespace warpenc::bench
