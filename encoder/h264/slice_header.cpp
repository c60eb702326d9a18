#include "encoder/h264/slice_header.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "encoder/base/error.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/parameter_sets.h"

namespace warpenc::h264 {
namespace {

// modification_of_pic_nums_idc, Table 7-7.
constexpr int kSubtractFromPicNum = 0;
constexpr int kAddToPicNum = 1;
constexpr int kEndOfModifications = 3;

// memory_management_control_operation, Table 7-9.
constexpr int kEndOfOperations = 0;
constexpr int kReleaseShortTerm = 1;

// Clause 7.3.3.1.
void write_list_modifications(const std::vector<int>& steps, BitWriter& out) {
  out.put_flag(!steps.empty());
  if (steps.empty()) return;
  for (const int step : steps) {
    out.put_ue(step < 0 ? kSubtractFromPicNum : kAddToPicNum);
    out.put_ue(std::abs(step) - 1);
  }
  out.put_ue(kEndOfModifications);
}

void write_reference_lists(const Config& config, const PicturePlan& plan, BitWriter& out) {
  const int lists = plan.type == SliceType::kB ? 2 : 1;
  bool overridden = false;
  for (int list = 0; list < lists; ++list) overridden |= std::ssize(plan.refs[list]) != default_ref_count(config, list);
  out.put_flag(overridden);
  if (overridden) {
    for (int list = 0; list < lists; ++list) out.put_ue(static_cast<uint32_t>(plan.refs[list].size()) - 1);
  }
  for (int list = 0; list < lists; ++list) write_list_modifications(plan.list_modifications[list], out);
}

// One flag covers luma, and one both chroma planes.
void write_plane_weights(const PredictionWeights& weights, std::initializer_list<int> planes, BitWriter& out) {
  const bool present = std::ranges::any_of(planes, [&](int plane) {
    return weights.scale[plane] != 1 << kLog2WeightDenominator || weights.offset[plane] != 0;
  });
  out.put_flag(present);
  if (!present) return;
  for (const int plane : planes) {
    out.put_se(weights.scale[plane]);
    out.put_se(weights.offset[plane]);
  }
}

// Clause 7.3.3.2.
void write_weight_table(const std::vector<PredictionWeights>& weights, size_t ref_count, BitWriter& out) {
  const int log2_denominator = weights.empty() ? 0 : kLog2WeightDenominator;  // 0 has the shortest code.
  out.put_ue(log2_denominator);                                               // luma
  out.put_ue(log2_denominator);                                               // chroma
  for (size_t ref = 0; ref < ref_count; ++ref) {
    const PredictionWeights entry = weights.empty() ? PredictionWeights{} : weights[ref];
    write_plane_weights(entry, {0}, out);
    write_plane_weights(entry, {1, 2}, out);
  }
}

// Clause 7.3.3.3.
void write_reference_marking(const PicturePlan& plan, BitWriter& out) {
  if (plan.idr) {
    out.put_flag(false);  // no_output_of_prior_pics_flag
    out.put_flag(false);  // long_term_reference_flag
    return;
  }
  out.put_flag(!plan.release_distances.empty());  // adaptive_ref_pic_marking_mode_flag
  if (plan.release_distances.empty()) return;
  for (const int distance : plan.release_distances) {
    out.put_ue(kReleaseShortTerm);
    out.put_ue(distance - 1);
  }
  out.put_ue(kEndOfOperations);
}

void write_deblocking_control(const Config& config, BitWriter& out) {
  out.put_ue(config.deblock ? 0 : 1);  // disable_deblocking_filter_idc
  if (!config.deblock) return;
  out.put_se(config.deblock_alpha);
  out.put_se(config.deblock_beta);
}

}  // namespace

void write_slice_header(const Config& config, const PicturePlan& plan, const SliceChoices& choices, int first_mb,
                        BitWriter& out) {
  const bool weighted = config.weighted_p && plan.type == SliceType::kP;
  if (!choices.weights.empty() && (!weighted || choices.weights.size() != plan.refs[0].size())) {
    throw EncoderError(WARPENC_ERROR_INTERNAL, "weights need a weighted P slice, and one entry for each reference");
  }
  const SequenceLimits limits = sequence_limits(config);
  out.put_ue(first_mb);
  out.put_ue(static_cast<uint32_t>(plan.type));
  out.put_ue(0);  // pic_parameter_set_id
  out.put_bits(plan.frame_num, limits.frame_num_bits);
  if (plan.idr) out.put_ue(plan.idr_pic_id);
  if (limits.poc_lsb_bits > 0) out.put_bits(plan.poc & ((1 << limits.poc_lsb_bits) - 1), limits.poc_lsb_bits);
  if (plan.type == SliceType::kB) out.put_flag(true);  // direct_spatial_mv_pred_flag
  if (plan.type != SliceType::kI) write_reference_lists(config, plan, out);
  if (weighted) write_weight_table(choices.weights, plan.refs[0].size(), out);
  if (plan.marked_as_reference) write_reference_marking(plan, out);
  if (config.cabac && plan.type != SliceType::kI) out.put_ue(choices.cabac_init_idc);
  out.put_se(choices.qp - config.qp_offset() - kInitialQp);
  if (has_deblocking_control(config)) write_deblocking_control(config, out);
}

}  // namespace warpenc::h264
