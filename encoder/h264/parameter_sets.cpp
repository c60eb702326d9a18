#include "encoder/h264/parameter_sets.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "encoder/h264/group_planner.h"
#include "encoder/h264/profile.h"
#include "encoder/h264/sei.h"

namespace warpenc::h264 {
namespace {

// Table E-1, from aspect_ratio_idc 1.
constexpr std::array<Rational, 16> kSampleAspects = {{{1, 1},
                                                      {12, 11},
                                                      {10, 11},
                                                      {16, 11},
                                                      {40, 33},
                                                      {24, 11},
                                                      {20, 11},
                                                      {32, 11},
                                                      {80, 33},
                                                      {18, 11},
                                                      {15, 11},
                                                      {64, 33},
                                                      {160, 99},
                                                      {4, 3},
                                                      {3, 2},
                                                      {2, 1}}};
constexpr int kExtendedAspect = 255;
constexpr int kUnspecifiedColour = 2;
constexpr int kUnspecifiedVideoFormat = 5;

// A positive ratio in lowest terms or, where those pass `limit`, the last convergent of its continued fraction to fit.
Rational fit_ratio(Rational ratio, int64_t limit) {
  if (ratio.num / ratio.den >= limit) return {limit, 1};
  if (ratio.den / ratio.num >= limit) return {1, limit};
  return approximate(ratio, limit);
}

void write_sample_aspect(Rational sample_aspect, BitWriter& out) {
  const bool known = sample_aspect.num > 0 && sample_aspect.den > 0;
  out.put_flag(known);
  if (!known) return;
  const Rational aspect = fit_ratio(sample_aspect, std::numeric_limits<uint16_t>::max());
  for (uint32_t i = 0; i < kSampleAspects.size(); ++i) {
    if (kSampleAspects[i].num == aspect.num && kSampleAspects[i].den == aspect.den) {
      out.put_bits(i + 1, 8);
      return;
    }
  }
  out.put_bits(kExtendedAspect, 8);
  out.put_bits(static_cast<uint32_t>(aspect.num), 16);
  out.put_bits(static_cast<uint32_t>(aspect.den), 16);
}

void write_signal_type(const Colour& colour, BitWriter& out) {
  const bool described = colour.primaries != kUnspecifiedColour || colour.transfer != kUnspecifiedColour ||
                         colour.matrix != kUnspecifiedColour;
  const bool present = described || colour.full_range.has_value();
  out.put_flag(present);
  if (!present) return;
  out.put_bits(kUnspecifiedVideoFormat, 3);
  out.put_flag(colour.full_range.value_or(false));
  out.put_flag(described);
  if (!described) return;
  out.put_bits(colour.primaries, 8);
  out.put_bits(colour.transfer, 8);
  out.put_bits(colour.matrix, 8);
}

void write_chroma_location(const Colour& colour, BitWriter& out) {
  out.put_flag(colour.chroma_location.has_value());
  if (!colour.chroma_location) return;
  out.put_ue(*colour.chroma_location);  // top field
  out.put_ue(*colour.chroma_location);  // bottom field
}

void write_timing(const Config& config, BitWriter& out) {
  const Rational rate = fit_ratio(config.fps, std::numeric_limits<int32_t>::max());
  out.put_flag(true);                                     // timing_info_present_flag
  out.put_bits(static_cast<uint32_t>(rate.den), 32);      // num_units_in_tick
  out.put_bits(static_cast<uint32_t>(2 * rate.num), 32);  // time_scale: a tick is a field
  out.put_flag(config.fixed_rate);                        // fixed_frame_rate_flag
}

// Without this a decoder must guess the reorder depth, or fill the level's whole buffer before it shows a frame.
void write_bitstream_restriction(const SequenceLimits& limits, BitWriter& out) {
  out.put_flag(true);  // bitstream_restriction_flag
  out.put_flag(true);  // motion_vectors_over_pic_boundaries_flag
  out.put_ue(0);       // max_bytes_per_pic_denom: no limit
  out.put_ue(0);       // max_bits_per_mb_denom: no limit
  out.put_ue(15);      // log2_max_mv_length_horizontal: no limit but the level's
  out.put_ue(15);      // log2_max_mv_length_vertical
  out.put_ue(limits.reorder_depth);
  out.put_ue(limits.buffer_frames);
}

// Clause E.1.2.
void write_hrd(const Config& config, BitWriter& out) {
  out.put_ue(0);       // cpb_cnt_minus1
  out.put_bits(0, 8);  // bit_rate_scale, cpb_size_scale
  out.put_ue(static_cast<uint32_t>(config.rate.max_bitrate / kHrdRateUnit - 1));
  out.put_ue(static_cast<uint32_t>(config.rate.buffer / kHrdSizeUnit - 1));
  out.put_flag(config.hrd == Hrd::kCbr);
  for (const int bits : {kInitialDelayBits, kPictureDelayBits, kPictureDelayBits}) out.put_bits(bits - 1, 5);
  out.put_bits(0, 5);  // time_offset_length
}

// Clause E.1.1.
void write_vui(const Config& config, const SequenceLimits& limits, BitWriter& out) {
  write_sample_aspect(config.sample_aspect, out);
  out.put_flag(false);  // overscan_info_present_flag
  write_signal_type(config.colour, out);
  write_chroma_location(config.colour, out);
  write_timing(config, out);
  const bool hrd = config.hrd != Hrd::kNone;
  out.put_flag(hrd);  // nal_hrd_parameters_present_flag
  if (hrd) write_hrd(config, out);
  out.put_flag(false);             // vcl_hrd_parameters_present_flag
  if (hrd) out.put_flag(false);    // low_delay_hrd_flag
  out.put_flag(config.timecodes);  // pic_struct_present_flag
  write_bitstream_restriction(limits, out);
}

void write_profile_and_level(const Config& config, BitWriter& out) {
  out.put_bits(static_cast<uint32_t>(config.profile), 8);
  out.put_flag(config.profile == Profile::kBaseline);  // constraint_set0_flag: obeys Baseline
  out.put_flag(config.profile < Profile::kHigh);       // constraint_set1_flag: obeys Main, so Baseline is Constrained
  out.put_bits(0, 6);
  out.put_bits(config.level, 8);
}

void write_sample_format(const Config& config, BitWriter& out) {
  out.put_ue(1);                  // chroma_format_idc: 4:2:0
  out.put_ue(config.depth - 8);   // bit_depth_luma_minus8
  out.put_ue(config.depth - 8);   // bit_depth_chroma_minus8
  out.put_flag(config.lossless);  // qpprime_y_zero_transform_bypass_flag
  out.put_flag(false);            // seq_scaling_matrix_present_flag
}

void write_cropping(const Config& config, BitWriter& out) {
  const int right = (16 * config.mb_width() - config.width) / 2;  // In chroma samples.
  const int bottom = (16 * config.mb_height() - config.height) / 2;
  const bool cropped = right != 0 || bottom != 0;
  out.put_flag(cropped);
  if (!cropped) return;
  for (const int offset : {0, right, 0, bottom}) out.put_ue(offset);
}

}  // namespace

// Half the B-frames of a hierarchy have a second frame after them to refer to, and few have a third.
int default_ref_count(const Config& config, int list) {
  return list == 0 ? config.refs : std::min(config.refs, config.bframes >= 3 ? 2 : 1);
}

bool has_deblocking_control(const Config& config) {
  return !config.deblock || config.deblock_alpha != 0 || config.deblock_beta != 0;
}

void write_sps(const Config& config, BitWriter& out) {
  const SequenceLimits limits = sequence_limits(config);
  write_profile_and_level(config, out);
  out.put_ue(0);  // seq_parameter_set_id
  if (config.profile >= Profile::kHigh) write_sample_format(config, out);
  out.put_ue(limits.frame_num_bits - 4);
  out.put_ue(limits.poc_lsb_bits > 0 ? 0 : 2);  // pic_order_cnt_type
  if (limits.poc_lsb_bits > 0) out.put_ue(limits.poc_lsb_bits - 4);
  out.put_ue(limits.buffer_frames);  // max_num_ref_frames
  out.put_flag(false);               // gaps_in_frame_num_value_allowed_flag
  out.put_ue(config.mb_width() - 1);
  out.put_ue(config.mb_height() - 1);
  out.put_flag(true);  // frame_mbs_only_flag
  out.put_flag(true);  // direct_8x8_inference_flag
  write_cropping(config, out);
  out.put_flag(true);  // vui_parameters_present_flag
  write_vui(config, limits, out);
  out.put_trailing_bits();
}

void write_pps(const Config& config, BitWriter& out) {
  out.put_ue(0);  // pic_parameter_set_id
  out.put_ue(0);  // seq_parameter_set_id
  out.put_flag(config.cabac);
  out.put_flag(false);  // bottom_field_pic_order_in_frame_present_flag
  out.put_ue(0);        // num_slice_groups_minus1
  out.put_ue(default_ref_count(config, 0) - 1);
  out.put_ue(default_ref_count(config, 1) - 1);
  out.put_flag(config.weighted_p);
  out.put_bits(config.weighted_b && config.bframes > 0 ? 2 : 0, 2);  // weighted_bipred_idc, which Baseline needs at 0
  out.put_se(kInitialQp - 26);
  out.put_se(0);  // pic_init_qs_minus26
  out.put_se(config.chroma_qp_offset);
  out.put_flag(has_deblocking_control(config));
  out.put_flag(false);  // constrained_intra_pred_flag
  out.put_flag(false);  // redundant_pic_cnt_present_flag
  if (config.transform_8x8) {
    out.put_flag(true);                   // transform_8x8_mode_flag
    out.put_flag(false);                  // pic_scaling_matrix_present_flag
    out.put_se(config.chroma_qp_offset);  // second_chroma_qp_index_offset
  }
  out.put_trailing_bits();
}

}  // namespace warpenc::h264
