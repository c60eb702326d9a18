#include "encoder/h264/access_unit.h"

#include "encoder/bit_writer.h"
#include "encoder/h264/nal.h"
#include "encoder/h264/parameter_sets.h"

namespace warpenc::h264 {
namespace {

NalPriority priority_of(const PicturePlan& plan) {
  if (!plan.marked_as_reference) return NalPriority::kDisposable;
  if (plan.idr) return NalPriority::kHighest;
  return plan.type == SliceType::kB ? NalPriority::kLow : NalPriority::kHigh;
}

SliceDataParams slice_data_params(const Config& config, const PicturePlan& plan, const SliceChoices& choices) {
  return {
      .type = plan.type,
      .mb_width = config.mb_width(),
      .mb_height = config.mb_height(),
      .qp = choices.qp,
      .ref_count = {static_cast<int>(plan.refs[0].size()), static_cast<int>(plan.refs[1].size())},
      .cabac = config.cabac,
      .cabac_init_idc = choices.cabac_init_idc,
      .transform_8x8 = config.transform_8x8,
  };
}

}  // namespace

std::vector<uint8_t> parameter_sets(const Config& config) {
  BitWriter sps;
  BitWriter pps;
  write_sps(config, sps);
  write_pps(config, pps);
  std::vector<uint8_t> bytes;
  append_nal(NalType::kSps, NalPriority::kHighest, sps.bytes(), bytes);
  append_nal(NalType::kPps, NalPriority::kHighest, pps.bytes(), bytes);
  return bytes;
}

AccessUnit write_access_unit(const Config& config, const PicturePlan& plan, const SliceChoices& choices,
                             const uint8_t* records) {
  AccessUnit unit;
  if (plan.idr) unit.bytes = parameter_sets(config);

  BitWriter slice;
  write_slice_header(config, plan, choices, slice);
  unit.stats = write_slice_data(slice_data_params(config, plan, choices), records, slice);
  const NalType type = plan.idr ? NalType::kIdrSlice : NalType::kSlice;
  const size_t nal_bytes = append_nal(type, priority_of(plan), slice.bytes(), unit.bytes);
  if (config.cabac) {
    append_cabac_zero_words(unit.stats.bins, config.mb_width() * config.mb_height(), nal_bytes, unit.bytes);
  }
  return unit;
}

}  // namespace warpenc::h264
