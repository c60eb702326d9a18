#include "encoder/h264/access_unit.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

extern "C" {
#include <libavcodec/avcodec.h>
}

#include "encoder/base/error.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/level.h"
#include "encoder/h264/nal.h"
#include "tests/support/h264_config.h"
#include "tests/support/random.h"

namespace warpenc::h264 {
namespace {

using Bytes = std::vector<uint8_t>;

// libavcodec at its strictest, where any warning fails the test.
class StrictDecoder {
 public:
  using Frame = std::shared_ptr<AVFrame>;

  StrictDecoder() {
    av_log_set_callback(
        [](void*, int level, const char* format, va_list) { EXPECT_GT(level, AV_LOG_WARNING) << format; });
    context_->err_recognition = AV_EF_BITSTREAM | AV_EF_BUFFER | AV_EF_EXPLODE;
    EXPECT_EQ(avcodec_open2(context_, nullptr, nullptr), 0);
  }
  StrictDecoder(const StrictDecoder&) = delete;
  StrictDecoder& operator=(const StrictDecoder&) = delete;
  ~StrictDecoder() {
    av_packet_free(&packet_);
    avcodec_free_context(&context_);
    av_log_set_callback(av_log_default_callback);
  }

  // No bytes means the end of the stream.
  void send(Bytes bytes) {
    packet_->data = bytes.empty() ? nullptr : bytes.data();
    packet_->size = static_cast<int>(bytes.size());
    ASSERT_EQ(avcodec_send_packet(context_, packet_), 0);
    for (;;) {
      const Frame frame(av_frame_alloc(), [](AVFrame* owned) { av_frame_free(&owned); });
      if (avcodec_receive_frame(context_, frame.get()) != 0) return;
      frames_.push_back(frame);
    }
  }

  [[nodiscard]] const AVCodecContext& context() const { return *context_; }
  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  AVCodecContext* context_ = avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_H264));
  AVPacket* packet_ = av_packet_alloc();
  std::vector<Frame> frames_;
};

// A probe picture is a row of macroblock pairs. The first of each is I_PCM, flat at the frame's own shade. The second
// copies the first from a reference, and so shows which frame the decoder found at that place in the list.
// Pairs 0 to 3 probe list 0, 4 to 7 list 1, and the last blends the heads of both.
constexpr int kProbes = 2 * kMaxRefs + 1;

struct Probe {
  int ref[2] = {-1, -1};
  [[nodiscard]] bool inter() const { return ref[0] >= 0 || ref[1] >= 0; }
};

int shade_of(int64_t frame) { return 20 + static_cast<int>(frame * 37 % 199); }

Probe probe_at(const PicturePlan& plan, int pair) {
  if (pair == kProbes - 1) return plan.type == SliceType::kB ? Probe{{0, 0}} : Probe{};
  Probe probe;
  if (pair % kMaxRefs < std::ssize(plan.refs[pair / kMaxRefs])) probe.ref[pair / kMaxRefs] = pair % kMaxRefs;
  return probe;
}

template <typename T>
void append(const T& value, Bytes& out) {
  out.resize(out.size() + sizeof(T));
  std::memcpy(out.data() + out.size() - sizeof(T), &value, sizeof(T));
}

void append_macroblock(const Probe& probe, int shade, Bytes& records) {
  MbRecord header{};
  header.type = probe.inter() ? MbType::kInter16x16 : MbType::kPcm;
  append(header, records);
  if (!probe.inter()) {
    records.resize(records.size() + kPcmBytes, static_cast<uint8_t>(shade));
    return;
  }
  InterRecord inter{};
  for (int list = 0; list < 2; ++list) {
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      inter.ref[list][quadrant] = static_cast<int8_t>(probe.ref[list]);
      inter.mvd[list][quadrant][0] = probe.ref[list] >= 0 ? -16 * 4 : 0;  // The only neighbour is intra: no predictor.
    }
  }
  append(inter, records);
}

Bytes probe_records(const Config& config, const PicturePlan& plan) {
  const int macroblocks = config.mb_width() * config.mb_height();
  Bytes records(sizeof(PictureRecord) + macroblocks * sizeof(uint32_t));
  for (int mb = 0; mb < macroblocks; ++mb) {
    const auto offset = static_cast<uint32_t>(records.size());
    std::memcpy(&records[sizeof(PictureRecord) + mb * sizeof(uint32_t)], &offset, sizeof(offset));
    append_macroblock(mb % 2 == 1 && !plan.idr ? probe_at(plan, mb / 2) : Probe{}, shade_of(plan.frame), records);
  }
  const auto size = static_cast<uint32_t>(records.size());
  std::memcpy(records.data(), &size, sizeof(size));
  return records;
}

struct CodedPicture {
  PicturePlan plan;
  SliceChoices choices;
};

// Clause 8.4.2.3.1. The heads of the lists are too near for any of its clipping.
int implicit_weight(const PicturePlan& plan) {
  const auto to_current = static_cast<int>(kPocPerFrame * (plan.frame - plan.refs[0][0]));
  const auto across = static_cast<int>(kPocPerFrame * (plan.refs[1][0] - plan.refs[0][0]));
  return (to_current * ((16384 + across / 2) / across) + 32) >> 8;
}

int expected_shade(const Config& config, const CodedPicture& picture, int pair, int plane) {
  const auto& [plan, choices] = picture;
  const Probe probe = probe_at(plan, pair);
  const auto shade_in = [&](int list) { return shade_of(picture.plan.refs[list][probe.ref[list]]); };
  if (!probe.inter()) return shade_of(plan.frame);
  if (probe.ref[0] < 0) return shade_in(1);
  if (probe.ref[1] >= 0) {
    const int weight = config.weighted_b ? implicit_weight(plan) : 32;
    return (shade_in(0) * (64 - weight) + shade_in(1) * weight + 32) >> 6;
  }
  const PredictionWeights weights = choices.weights.empty() ? PredictionWeights{} : choices.weights[probe.ref[0]];
  return std::clamp(((shade_in(0) * weights.scale[plane] + 32) >> 6) + weights.offset[plane], 0, 255);
}

void check_probes(const Config& config, const CodedPicture& picture, const AVFrame& frame) {
  for (int plane = 0; plane < 3; ++plane) {
    const int side = plane == 0 ? 16 : 8;
    const uint8_t* centres = frame.data[plane] + side / 2 * frame.linesize[plane] + side / 2;
    ASSERT_EQ(centres[0], shade_of(picture.plan.frame)) << "frame " << picture.plan.frame << " is out of order";
    for (int pair = 0; pair < kProbes; ++pair) {
      ASSERT_EQ(centres[(2 * pair + 1) * side], expected_shade(config, picture, pair, plane))
          << "frame " << picture.plan.frame << ", probe " << pair << ", plane " << plane;
    }
  }
}

// At so low a QP the deblocking filter changes nothing, whatever its offsets.
SliceChoices random_choices(const Config& config, const PicturePlan& plan, test::Random& random) {
  SliceChoices choices{.qp = random.between(0, 6), .cabac_init_idc = random.between(0, 2), .weights = {}};
  if (!config.weighted_p || plan.type != SliceType::kP || random.one_in(3)) return choices;
  choices.weights.resize(plan.refs[0].size());
  for (PredictionWeights& weights : choices.weights) {
    for (int plane = 0; plane < 3; ++plane) {
      if (random.one_in(3)) weights.scale[plane] = random.between(1, 127);
      if (random.one_in(3)) weights.offset[plane] = random.between(-128, 127);
    }
  }
  return choices;
}

Config random_config(int bframes, int refs, test::Random& random) {
  Config config = test::h264_config();
  config.width = 32 * kProbes;
  config.height = 16;
  config.bframes = bframes;
  config.refs = refs;
  config.profile = random.pick({bframes == 0 ? Profile::kBaseline : Profile::kHigh, Profile::kMain});
  config.cabac = config.profile != Profile::kBaseline && random.one_in(2);
  config.transform_8x8 = config.profile == Profile::kHigh && random.one_in(2);
  config.weighted_p = config.profile != Profile::kBaseline && random.one_in(2);
  config.weighted_b = random.one_in(2);
  config.deblock = !random.one_in(4);
  config.deblock_alpha = random.pick({0, 0, -6, 6});
  config.deblock_beta = random.pick({0, 0, -6, 6});
  config.chroma_qp_offset = random.between(-2, 0);
  fit_to_level(config, {});
  return config;
}

void check_random_stream(const Config& config, test::Random& random) {
  GroupPlanner planner(config);
  StrictDecoder decoder;
  std::vector<CodedPicture> pictures;
  while (pictures.size() < 300) {
    const int length = random.pick({config.bframes + 1, random.between(1, config.bframes + 1)});
    const bool idr = pictures.empty() || random.one_in(30);
    const SliceType anchor = random.one_in(12) ? SliceType::kI : SliceType::kP;
    for (const PicturePlan& plan : idr ? std::vector{planner.plan_idr()} : planner.plan_group(length, anchor)) {
      pictures.push_back({plan, random_choices(config, plan, random)});
      decoder.send(write_access_unit(config, plan, pictures.back().choices, probe_records(config, plan).data()).bytes);
      ASSERT_LE(std::ssize(pictures) - std::ssize(decoder.frames()), reorder_depth(config));
    }
  }
  decoder.send({});
  EXPECT_EQ(decoder.context().has_b_frames, reorder_depth(config));
  ASSERT_EQ(decoder.frames().size(), pictures.size());
  for (const CodedPicture& picture : pictures) {
    ASSERT_NO_FATAL_FAILURE(check_probes(config, picture, *decoder.frames()[picture.plan.frame]));
  }
}

TEST(AccessUnit, DecodesInOrderWithThePlannedListsAndWeights) {
  test::Random random(1);
  for (int bframes = 0; bframes <= 15; ++bframes) {
    for (int refs = 1; refs <= kMaxRefs; ++refs) {
      SCOPED_TRACE(testing::Message() << bframes << " B-frames, " << refs << " refs");
      ASSERT_NO_FATAL_FAILURE(check_random_stream(random_config(bframes, refs, random), random));
    }
  }
}

Config small_config() {
  Config config = test::h264_config();
  config.width = 18;
  config.height = 34;
  config.level = 31;
  return config;
}

Bytes idr_for(const Config& config) {
  const PicturePlan plan = GroupPlanner(config).plan_idr();
  return write_access_unit(config, plan, {}, probe_records(config, plan).data()).bytes;
}

TEST(AccessUnit, DeclaresSizeRateAspectAndColour) {
  Config config = small_config();
  config.fps = {105611, 500};
  config.sample_aspect = {80, 66};
  config.colour = {.primaries = 9, .transfer = 16, .matrix = 1, .full_range = true, .chroma_location = 2};
  StrictDecoder decoder;
  decoder.send(idr_for(config));
  const AVCodecContext& stream = decoder.context();
  EXPECT_EQ(stream.width, 18);
  EXPECT_EQ(stream.height, 34);
  EXPECT_EQ(stream.level, 31);
  EXPECT_EQ(av_cmp_q(stream.framerate, {105611, 500}), 0);
  EXPECT_EQ(av_cmp_q(stream.sample_aspect_ratio, {40, 33}), 0);
  EXPECT_EQ(stream.color_primaries, AVCOL_PRI_BT2020);
  EXPECT_EQ(stream.color_trc, AVCOL_TRC_SMPTE2084);
  EXPECT_EQ(stream.colorspace, AVCOL_SPC_BT709);
  EXPECT_EQ(stream.color_range, AVCOL_RANGE_JPEG);
  EXPECT_EQ(stream.chroma_sample_location, AVCHROMA_LOC_TOPLEFT);
}

TEST(AccessUnit, ApproximatesAnAspectWhoseTermsAreTooLarge) {
  Config config = small_config();
  config.sample_aspect = {314'159'265, 200'000'000};
  StrictDecoder decoder;
  decoder.send(idr_for(config));
  EXPECT_NEAR(av_q2d(decoder.context().sample_aspect_ratio), 1.570796325, 1e-8);
  EXPECT_EQ(decoder.context().color_range, AVCOL_RANGE_UNSPECIFIED);
}

TEST(AccessUnit, DeclaresTheProfile) {
  for (const auto& [profile, name] :
       {std::pair{Profile::kBaseline, "Constrained Baseline"}, {Profile::kMain, "Main"}, {Profile::kHigh, "High"}}) {
    Config config = small_config();
    config.profile = profile;
    config.cabac = config.transform_8x8 = false;
    config.bframes = 0;
    StrictDecoder decoder;
    decoder.send(idr_for(config));
    EXPECT_STREQ(avcodec_profile_name(AV_CODEC_ID_H264, decoder.context().profile), name);
  }
}

TEST(AccessUnit, StartsAnIdrWithParameterSetsThatIgnoreQuality) {
  Config config = small_config();
  const Bytes sets = parameter_sets(config);
  config.rate.qp = 40;
  config.rate.crf_q8 = 18 << 8;
  Bytes idr = idr_for(config);
  idr.resize(sets.size());
  EXPECT_EQ(idr, sets);
}

TEST(AccessUnit, RefusesWeightsThatThePpsDoesNotAllow) {
  Config config = small_config();
  config.weighted_p = false;
  GroupPlanner planner(config);
  planner.plan_idr();
  const SliceChoices choices{.weights = {PredictionWeights{}}};
  const auto loop = [](int count, const std::function<void(int)>& body) {
    EXPECT_NO_THROW(one_after_another(count, body));
  };
  EXPECT_THROW(write_access_unit(config, planner.plan_group(1)[0], choices, nullptr, loop), EncoderError);
}

TEST(AccessUnit, GivesTheSameBytesInWhateverOrderSlicesAreWritten) {
  Config config = small_config();
  config.slices = 3;
  const PicturePlan plan = GroupPlanner(config).plan_idr();
  const auto backwards = [](int count, const std::function<void(int)>& body) {
    while (count > 0) body(--count);
  };
  const AccessUnit unit = write_access_unit(config, plan, {}, probe_records(config, plan).data(), backwards);
  EXPECT_EQ(unit.bytes, idr_for(config));
  EXPECT_EQ(unit.stats.bins, 6 * 3);  // Two for each I_PCM macroblock's type, and end_of_slice_flag.
  StrictDecoder decoder;
  decoder.send(unit.bytes);
  decoder.send({});
  EXPECT_EQ(decoder.frames().size(), 1);
}

TEST(Nal, PreventsEmulationAsAPlainLoopDoes) {
  test::Random random(2);
  for (int size = 0; size < 2000; ++size) {
    Bytes rbsp(size % 40);
    for (uint8_t& byte : rbsp) byte = static_cast<uint8_t>(random.pick({0, 0, 0, 0, 1, 2, 3, 4, 255}));
    rbsp.push_back(static_cast<uint8_t>(random.pick({1, 2, 128})));
    Bytes expected = {0, 0, 0, 1, 0x65};
    for (const uint8_t byte : rbsp) {
      if (byte <= 3 && expected.back() == 0 && expected[expected.size() - 2] == 0) expected.push_back(3);
      expected.push_back(byte);
    }
    Bytes nal;
    ASSERT_EQ(append_nal(NalType::kIdrSlice, NalPriority::kHighest, rbsp, nal), expected.size() - 4);
    ASSERT_EQ(nal, expected);
  }
}

TEST(Nal, PadsOnlyAsFarAsTheBinsNeed) {
  // Two macroblocks in 30 bytes may hold 2 * 96 + 320 bins, and each word allows 32 more.
  const auto padding = [](uint64_t bins) {
    Bytes out;
    append_cabac_zero_words(bins, size_t{2} * kPcmBytes, 30, out);
    return out;
  };
  EXPECT_EQ(padding(512), Bytes{});
  EXPECT_EQ(padding(513), (Bytes{0, 0, 3}));
  EXPECT_EQ(padding(544), (Bytes{0, 0, 3}));
  EXPECT_EQ(padding(545), (Bytes{0, 0, 3, 0, 0, 3}));
}

}  // namespace
}  // namespace warpenc::h264
