// libavcodec judges both entropy coders. They share no code words, so where their streams for the same random records
// decode to the same pictures, both are right.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cuda/kernels/h264/cabac/binarise.h"
#include "cuda/kernels/h264/syntax_values.h"
#include "cuda/runtime/kernel.h"
#include "encoder/h264/access_unit.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/level.h"
#include "encoder/h264/slice_data.h"
#include "tests/support/h264_config.h"
#include "tests/unit/macroblock_decoder.h"
#include "tests/unit/random_records.h"

namespace warpenc::h264 {
namespace {

using test::DecodedMacroblocks;
using test::LooseMacroblock;
using test::LoosePicture;
using test::Random;

struct Picture {
  PicturePlan plan;
  int qp = 0;
  LoosePicture macroblocks;
};

struct Clip {
  Config config = test::h264_config();
  std::vector<Picture> pictures;  // In decoding order.
};

Config config_of(int mb_width, int mb_height) {
  Config config = test::h264_config();
  config.width = 16 * mb_width;
  config.height = 16 * mb_height;
  config.level = 51;
  config.refs = 4;
  fit_to_level(config, [](warpenc_log_level, const std::string&) {});
  return config;
}

Clip random_clip(const Config& config, const test::RecordLimits& limits, Random& random) {
  GroupPlanner planner(config);
  std::vector<PicturePlan> plans = {planner.plan_idr()};
  for (const int length : {1, 1, 2, 1, 8, 1}) {
    for (const PicturePlan& plan : planner.plan_group(length)) plans.push_back(plan);
  }
  plans.push_back(planner.plan_group(1, SliceType::kI).front());

  Clip clip{config, {}};
  for (const PicturePlan& plan : plans) {
    const SliceDataParams params{
        .type = plan.type,
        .mb_width = config.mb_width(),
        .mb_height = config.mb_height(),
        .qp = random.between(limits.min_qp, limits.max_qp),
        .ref_count = {static_cast<int>(plan.refs[0].size()), static_cast<int>(plan.refs[1].size())},
        .transform_8x8 = config.transform_8x8,
    };
    clip.pictures.push_back({plan, params.qp, test::random_picture(params, limits, random)});
  }
  return clip;
}

constexpr int kCavlc = -1;

// `coder` is kCavlc or a cabac_init_idc.
std::vector<DecodedMacroblocks> round_trip(const Clip& clip, int coder) {
  Config config = clip.config;
  config.cabac = coder != kCavlc;
  std::vector<std::vector<uint8_t>> units;
  for (const Picture& picture : clip.pictures) {
    const SliceChoices choices{.qp = picture.qp, .cabac_init_idc = std::max(coder, 0), .weights = {}};
    units.push_back(write_access_unit(config, picture.plan, choices, pack_records(picture.macroblocks).data()).bytes);
  }
  return test::decode_macroblocks(units);
}

void expect_same_samples(const std::vector<DecodedMacroblocks>& a, const std::vector<DecodedMacroblocks>& b) {
  for (size_t frame = 0; frame < a.size(); ++frame) {
    const auto same = std::ranges::mismatch(a[frame].samples, b[frame].samples).in1 - a[frame].samples.begin();
    ASSERT_EQ(same, std::ssize(a[frame].samples)) << "frame " << frame << ", macroblock " << same / kPcmBytes;
  }
}

// libavcodec reports the QP that deblocking uses, which is 0 for I_PCM.
std::vector<int> expected_qps(const Picture& picture) {
  std::vector<int> qps;
  int qp = picture.qp;
  for (const auto& mb : picture.macroblocks) {
    if (mb && (mb->head.cbp != 0 || mb->head.type == MbType::kIntra16x16)) qp = mb->head.qp;
    qps.push_back(mb && mb->head.type == MbType::kPcm ? 0 : qp);
  }
  return qps;
}

class EntropyRoundTrip : public testing::TestWithParam<int> {};

TEST_P(EntropyRoundTrip, CabacAndCavlcDecodeAlike) {
  Random random(GetParam());
  constexpr int kSizes[][2] = {{20, 12}, {1, 1}, {1, 9}, {9, 1}, {13, 17}};
  const auto [mb_width, mb_height] = kSizes[GetParam() % std::size(kSizes)];
  Config config = config_of(mb_width, mb_height);
  config.transform_8x8 = GetParam() % 3 != 2;
  // Large levels at large QPs only saturate the picture, which would hide a wrong one.
  const Clip clip =
      random_clip(config, GetParam() % 2 == 0 ? test::RecordLimits{} : test::RecordLimits{6, 20, 20}, random);

  const auto cavlc = round_trip(clip, kCavlc);
  for (const Picture& picture : clip.pictures) ASSERT_EQ(cavlc[picture.plan.frame].qps, expected_qps(picture));
  for (int cabac_init_idc = 0; cabac_init_idc < 3; ++cabac_init_idc) {
    SCOPED_TRACE(cabac_init_idc);
    const auto cabac = round_trip(clip, cabac_init_idc);
    expect_same_samples(cavlc, cabac);
    for (const Picture& picture : clip.pictures) ASSERT_EQ(cabac[picture.plan.frame].qps, expected_qps(picture));
  }
}

// What the host gets from the kernels, in a buffer of `host_bytes`.
std::vector<uint8_t> binarised(const Config& config, const Picture& picture, uint32_t host_bytes) {
  constexpr uint32_t kDeviceBytes = 4 << 20;
  std::vector<uint8_t> records = pack_records(picture.macroblocks);
  const auto size = static_cast<uint32_t>(records.size());
  const int mbs = config.mb_width() * config.mb_height();
  store(records.data(),
        PictureRecord{size - first_record_offset(mbs), static_cast<uint32_t>(picture.qp * mbs), 0, {}, {}});
  records.resize(kDeviceBytes);
  const auto& refs = picture.plan.refs;
  const SliceSyntax syntax{picture.plan.type, config.transform_8x8, {refs[0].size() > 1, refs[1].size() > 1}};
  std::vector<uint8_t> host(std::max(host_bytes, size));
  const DeliverBins::Job job{{records.data(), kDeviceBytes, static_cast<uint32_t>(host.size()), config.mb_width(),
                              config.mb_height(), config.slices, 8, syntax},
                             {host.data(), records.data(), host.size(), size}};
  runtime::run_checked<Binarise>(host_bytes, &job.made, 1);
  runtime::run_checked<DeliverBins>(host_bytes, &job, 1);
  return host;
}

TEST_P(EntropyRoundTrip, TheKernelsBinsGiveTheBytesOfTheHosts) {
  Random random(GetParam());
  constexpr int kSizes[][2] = {{31, 12}, {1, 1}, {1, 9}, {32, 2}, {70, 5}};
  const auto [mb_width, mb_height] = kSizes[GetParam() % std::size(kSizes)];
  Config config = config_of(mb_width, mb_height);
  config.transform_8x8 = GetParam() % 3 != 2;
  config.slices = std::min(1 + GetParam() % 3, mb_height);
  const auto is_pcm = [](const auto& mb) { return mb && mb->head.type == MbType::kPcm; };
  Clip clip = random_clip(config, {}, random);
  for (Picture& picture : clip.pictures) {
    const auto unit = [&](const std::vector<uint8_t>& records) {
      return write_access_unit(config, picture.plan, {.qp = picture.qp, .weights = {}}, records.data());
    };
    const auto expect_same = [&](uint32_t host_bytes, bool has_bins) {
      const std::vector<uint8_t> delivered = binarised(config, picture, host_bytes);
      EXPECT_EQ(load<PictureRecord>(delivered.data()).has_bins(), has_bins);
      const AccessUnit wanted = unit(pack_records(picture.macroblocks));
      EXPECT_EQ(unit(delivered).bytes, wanted.bytes);
      EXPECT_EQ(unit(delivered).stats.bins, wanted.stats.bins);
      return load<PictureRecord>(delivered.data()).bin_bytes;
    };
    constexpr uint32_t kAmple = 4 << 20;
    expect_same(kAmple, std::ranges::none_of(picture.macroblocks, is_pcm));
    LooseMacroblock plain;
    plain.head.type = MbType::kIntra16x16;
    std::ranges::replace_if(picture.macroblocks, is_pcm, plain);
    const uint32_t bin_bytes = expect_same(kAmple, true);
    if (bin_bytes > pack_records(picture.macroblocks).size()) expect_same(bin_bytes, false);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, EntropyRoundTrip, testing::Range(0, 20));

TEST(Entropy, PcmSamplesArriveUnchanged) {
  Random random(1);
  Config config = config_of(9, 7);
  config.deblock = false;
  const Clip clip = random_clip(config, {}, random);
  int seen = 0;
  for (const int coder : {kCavlc, 0}) {
    const auto decoded = round_trip(clip, coder);
    for (const Picture& picture : clip.pictures) {
      for (size_t i = 0; i < picture.macroblocks.size(); ++i) {
        const auto& mb = picture.macroblocks[i];
        if (!mb || mb->head.type != MbType::kPcm) continue;
        EXPECT_TRUE(
            std::ranges::equal(mb->samples, std::span(&decoded[picture.plan.frame].samples[i * kPcmBytes], kPcmBytes)));
        ++seen;
      }
    }
  }
  EXPECT_GT(seen, 20);
}

// A level 16 times as large, at a QP lower by 24, is the same coefficient.
void refine_quantiser(LooseMacroblock& mb) {
  mb.head.qp -= 24;
  for (auto& group : mb.levels) {
    for (int16_t& level : group) level *= 16;
  }
}

TEST(Entropy, CabacReachesLevelsThatCavlcCannot) {
  Random random(2);
  Config config = config_of(9, 7);
  config.deblock = false;
  config.chroma_qp_offset = 0;  // Or chroma would not follow luma down to the lowest QPs.
  Clip coarse = random_clip(config, {.min_qp = 24, .max_qp = 29, .max_level = 2047}, random);
  for (Picture& picture : coarse.pictures) {
    for (auto& mb : picture.macroblocks) {
      if (!mb) continue;
      // These are summed in 16 bits before they are scaled.
      std::ranges::fill(mb->levels[kLumaDcGroup], 0);
      settle_pattern(*mb);
    }
  }
  Clip fine = coarse;
  for (Picture& picture : fine.pictures) {
    for (auto& mb : picture.macroblocks) {
      if (mb) refine_quantiser(*mb);
    }
  }
  expect_same_samples(round_trip(coarse, kCavlc), round_trip(fine, 0));
}

LooseMacroblock largest_macroblock(int16_t level) {
  LooseMacroblock mb;
  mb.head.type = MbType::kInter8x8;
  std::fill_n(mb.inter.ref[1], 4, -1);
  for (auto& mvd : mb.inter.mvd[0]) mvd[0] = mvd[1] = INT16_MIN;
  for (int group = 0; group < kLumaDcGroup; ++group) {
    const bool chroma_dc = group >= kChromaDcGroup;
    const int first = group >= kChromaAcGroup && !chroma_dc ? 1 : 0;
    std::fill(mb.levels[group] + first, mb.levels[group] + (chroma_dc ? 4 : 16), level);
  }
  settle_pattern(mb);
  return mb;
}

TEST(Entropy, MacroblocksMayBeLargerThanTheirSamples) {
  Random random(3);
  Clip clip = random_clip(config_of(3, 2), {}, random);
  clip.pictures.resize(2);
  std::ranges::fill(clip.pictures[1].macroblocks, largest_macroblock(-2063));
  expect_same_samples(round_trip(clip, kCavlc), round_trip(clip, 0));

  std::ranges::fill(clip.pictures[1].macroblocks, largest_macroblock(-32767));
  EXPECT_EQ(round_trip(clip, 0)[1].qps, expected_qps(clip.pictures[1]));
}

// libavcodec would also take a delta outside the range.
TEST(Entropy, QpDeltaWrapsIntoItsRange) {
  for (int previous = 0; previous < 52; ++previous) {
    for (int delta = -26; delta <= 25; ++delta) ASSERT_EQ(qp_delta(previous, (previous + delta + 52) % 52, 8), delta);
  }
}

SliceDataStats stats_of(const LoosePicture& row, bool cabac) {
  const SliceDataParams params{.type = SliceType::kP,
                               .mb_width = static_cast<int>(row.size()),
                               .mb_height = 1,
                               .ref_count = {1, 0},
                               .cabac = cabac};
  BitWriter out;
  return write_slice_data(params, pack_records(row).data(), out);
}

TEST(Entropy, CountsBins) {
  LooseMacroblock mb;
  mb.head.type = MbType::kInter16x16;
  for (auto& mvd : mb.inter.mvd[0]) mvd[0] = 1000;
  constexpr int kFlags = 2;             // mb_skip_flag and end_of_slice_flag
  constexpr int kMvdX = 9 + 7 + 9 + 1;  // The prefix, both parts of the Exp-Golomb code of 991, and the sign.
  constexpr int kRest = 3 + 1 + 5;      // mb_type, the vertical mvd and coded_block_pattern
  EXPECT_EQ(stats_of(LoosePicture(7), true).bins, 7 * kFlags);
  EXPECT_EQ(stats_of({std::nullopt, mb}, true).bins, 2 * kFlags + kMvdX + kRest);
  EXPECT_EQ(stats_of({mb}, false).bins, 0);
}

TEST(Entropy, MeasuresTheLargestMacroblock) {
  LooseMacroblock pcm;
  pcm.head.type = MbType::kPcm;
  const LoosePicture row = {std::nullopt, pcm, std::nullopt};
  EXPECT_EQ(stats_of(row, false).largest_mb_bits, 16 - 3 + 8 * kPcmBytes);  // mb_skip_run is not part of it.
  EXPECT_NEAR(stats_of(row, true).largest_mb_bits, 8 * kPcmBytes + 24, 8);
  for (const bool cabac : {false, true}) EXPECT_EQ(stats_of(LoosePicture(3), cabac).largest_mb_bits, 0);
}

}  // namespace
}  // namespace warpenc::h264
