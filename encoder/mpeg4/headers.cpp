#include "encoder/mpeg4/headers.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "cuda/kernels/mpeg4/vop_job.h"
#include "encoder/mpeg4/level.h"
#include "encoder/mpeg4/profile.h"

namespace warpenc::mpeg4 {
namespace {

enum StartCode : uint8_t {
  kVideoObject = 0x00,
  kLayer = 0x20,
  kSequence = 0xB0,
  kUserData = 0xB2,
  kGroup = 0xB3,
  kVisualObject = 0xB5,
  kVop = 0xB6,
  kFiller = 0xC3
};

// Under the xvid tag, FFmpeg takes a stream that names no encoder for one of the first Xvid's, and changes its
// transform and its padding. Only a name of this form makes it keep to its defaults.
constexpr std::string_view kUserText = "Lavc59.37.100-compatible warpenc";

void start(StartCode code, BitWriter& out) { out.put_bits(0x100 | code, 32); }

int bits_for(int64_t values) {
  return std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(values - 1))), 1);
}

// Ticks a second, over ticks a frame. VOPs are stamped at the nominal rate, and the container has the true times. Both
// the rate and, in decoders, the distance between two anchors have 16 bits.
Rational clock_of(const Config& config) {
  constexpr int64_t kMaxTicks = 65535;
  const int64_t whole = std::max<int64_t>(config.fps.num / config.fps.den, 1);
  if (whole >= kMaxTicks) return {kMaxTicks, 1};
  return approximate(config.fps, std::min(kMaxTicks, kMaxTicks / (kMaxBetween + 1) * whole));
}

int64_t second_of(const Rational& clock, int64_t frame) { return frame * clock.den / clock.num; }

void put_marked(BitWriter& out, uint32_t value, int count) {
  out.put_bits(value, count);
  out.put_flag(true);
}

// The later tools need a later version of the syntax.
int version_of(const Config& config) { return config.profile == Profile::kSimple ? 1 : 5; }

void put_identifier(const Config& config, BitWriter& out) {
  out.put_flag(true);
  out.put_bits(version_of(config), 4);
  out.put_bits(1, 3);  // priority
}

void write_visual_object(const Config& config, BitWriter& out) {
  constexpr int kUnspecified = 2;
  const Colour& colour = config.colour;
  const bool described =
      colour.primaries != kUnspecified || colour.transfer != kUnspecified || colour.matrix != kUnspecified;
  start(kVisualObject, out);
  put_identifier(config, out);
  out.put_bits(1, 4);  // Video.
  out.put_flag(described || colour.full_range);
  if (described || colour.full_range) {
    out.put_bits(5, 3);  // video_format: unspecified.
    out.put_flag(colour.full_range.value_or(false));
    out.put_flag(described);
    // Zero is forbidden, and could make a start code.
    for (const int code : {colour.primaries, colour.transfer, colour.matrix}) {
      if (described) out.put_bits(code == 0 ? kUnspecified : code, 8);
    }
  }
  write_stuffing(out);
}

void put_aspect(Rational aspect, BitWriter& out) {
  constexpr Rational kListed[] = {{1, 1}, {12, 11}, {10, 11}, {16, 11}, {40, 33}};  // Table 6-12, from 1.
  if (aspect.num == 0) aspect = {1, 1};
  for (uint32_t i = 0; i < std::size(kListed); ++i) {
    if (kListed[i].num == aspect.num && kListed[i].den == aspect.den) return out.put_bits(i + 1, 4);
  }
  const Rational near = approximate(aspect, 255);
  const bool fits = near.num != 0 && near.den != 0;
  out.put_bits(15, 4);
  out.put_bits(fits ? near.num : aspect.num > aspect.den ? 255 : 1, 8);
  out.put_bits(fits ? near.den : aspect.num > aspect.den ? 1 : 255, 8);
}

void put_timing(const Rational& clock, BitWriter& out) {
  out.put_flag(true);
  put_marked(out, clock.num, 16);
  out.put_flag(clock.den < clock.num);  // fixed_vop_rate, which cannot say a second or more.
  if (clock.den < clock.num) out.put_bits(clock.den, bits_for(clock.num));
}

void write_layer(const Config& config, BitWriter& out) {
  const bool later_version = version_of(config) != 1;
  start(kLayer, out);
  out.put_flag(false);                                           // random_accessible_vol
  out.put_bits(config.profile == Profile::kSimple ? 1 : 17, 8);  // video_object_type_indication
  put_identifier(config, out);
  put_aspect(config.sample_aspect, out);
  out.put_flag(true);                 // vol_control_parameters
  out.put_bits(1, 2);                 // 4:2:0
  out.put_flag(config.bframes == 0);  // low_delay
  out.put_flag(false);                // vbv_parameters
  out.put_bits(0, 2);                 // Rectangular.
  put_timing(clock_of(config), out);
  out.put_flag(true);
  put_marked(out, config.width, 13);
  put_marked(out, config.height, 13);
  out.put_flag(false);                     // interlaced
  out.put_flag(true);                      // obmc_disable
  out.put_bits(0, later_version ? 2 : 1);  // sprite_enable
  out.put_flag(false);                     // not_8_bit
  out.put_flag(config.mpeg_quant);
  if (config.mpeg_quant) out.put_bits(0, 2);  // The default matrices.
  if (later_version) out.put_flag(config.quarter_sample);
  out.put_flag(true);                     // complexity_estimation_disable
  out.put_flag(config.slices == 1);       // resync_marker_disable
  out.put_flag(false);                    // data_partitioned
  if (later_version) out.put_bits(0, 2);  // newpred_enable, reduced_resolution_vop_enable
  out.put_flag(false);                    // scalability
  write_stuffing(out);
}

void write_vop_header(const Config& config, const VopPlan& plan, const SliceStart& slice, BitWriter& out) {
  const Rational clock = clock_of(config);
  start(kVop, out);
  out.put_bits(plan.type == PictureType::kI ? 0 : plan.type == PictureType::kP ? 1 : 2, 2);
  for (int64_t second = second_of(clock, plan.time_base_frame); second < second_of(clock, plan.frame); ++second) {
    out.put_flag(true);  // modulo_time_base
  }
  put_marked(out, 0, 1);
  put_marked(out, plan.frame * clock.den % clock.num, bits_for(clock.num));
  out.put_flag(true);  // vop_coded
  if (plan.type == PictureType::kP) out.put_bits(plan.rounding, 1);
  out.put_bits(0, 3);  // intra_dc_vlc_thr: a DC always has its own code.
  out.put_bits(slice.quantiser, 5);
  if (plan.type != PictureType::kI) out.put_bits(slice.vector_codes[0], 3);
  if (plan.type == PictureType::kB) out.put_bits(slice.vector_codes[1], 3);
}

}  // namespace

std::vector<uint8_t> sequence_headers(const Config& config) {
  BitWriter out;
  start(kSequence, out);
  out.put_bits(16 * config.profile + levels_from(config).front().code, 8);
  write_visual_object(config, out);
  start(kVideoObject, out);
  write_layer(config, out);
  start(kUserData, out);
  for (const char letter : kUserText) out.put_bits(letter, 8);
  return {out.bytes().begin(), out.bytes().end()};
}

void write_group_header(const Config& config, const VopPlan& plan, BitWriter& out) {
  const int64_t seconds = second_of(clock_of(config), plan.frame);
  start(kGroup, out);
  out.put_bits(seconds / 3600 % 24, 5);
  put_marked(out, seconds / 60 % 60, 6);
  out.put_bits(seconds % 60, 6);
  out.put_bits(0b10, 2);  // closed_gov, broken_link
  write_stuffing(out);
}

void write_slice_header(const Config& config, const VopPlan& plan, const SliceStart& start, BitWriter& out) {
  if (start.first_mb == 0) return write_vop_header(config, plan, start, out);
  // The resync marker has more zeros than any run of this picture's vector codes.
  const int code = plan.type == PictureType::kB ? std::max({start.vector_codes[0], start.vector_codes[1], 2})
                                                : start.vector_codes[0];
  out.put_bits(1, 16 + code);
  out.put_bits(start.first_mb, bits_for(int64_t{config.mb_width()} * config.mb_height()));
  out.put_bits(start.quantiser, 5);
  out.put_flag(false);  // header_extension_code
}

void write_stuffing(BitWriter& out) {
  out.put_flag(false);
  out.align_with_ones();
}

std::vector<uint8_t> filler(size_t bytes) {
  BitWriter out;
  start(kFiller, out);
  while (out.bytes().size() < bytes) out.put_bits(0xFF, 8);
  return {out.bytes().begin(), out.bytes().end()};
}

}  // namespace warpenc::mpeg4
