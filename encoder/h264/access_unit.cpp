#include "encoder/h264/access_unit.h"

#include <algorithm>
#include <exception>
#include <iterator>

#include "encoder/base/bit_writer.h"
#include "encoder/h264/nal.h"
#include "encoder/h264/parameter_sets.h"
#include "encoder/h264/sei.h"

namespace warpenc::h264 {
namespace {

NalPriority priority_of(const PicturePlan& plan) {
  if (!plan.marked_as_reference) return NalPriority::kDisposable;
  if (plan.idr) return NalPriority::kHighest;
  return plan.type == SliceType::kB ? NalPriority::kLow : NalPriority::kHigh;
}

SliceDataParams slice_data_params(const Config& config, const PicturePlan& plan, const SliceChoices& choices, int first,
                                  int end) {
  const int width = config.mb_width();
  return {
      .type = plan.type,
      .mb_width = width,
      .mb_height = (end - first + width - 1) / width,
      .first_row = first / width,
      .first_column = first % width,
      .columns = std::min(end - first, width),
      .depth = config.depth,
      .qp = choices.qp,
      .ref_count = {static_cast<int>(plan.refs[0].size()), static_cast<int>(plan.refs[1].size())},
      .cabac = config.cabac,
      .cabac_init_idc = choices.cabac_init_idc,
      .transform_8x8 = config.transform_8x8,
  };
}

size_t raw_bytes(const Config& config, size_t macroblocks) { return macroblocks * pcm_bytes(config.depth); }

struct CodedSlice {
  std::vector<uint8_t> bytes;
  size_t nal_bytes = 0;
  SliceDataStats stats;
  std::exception_ptr failure;
};

CodedSlice write_slice(const Config& config, const PicturePlan& plan, const SliceChoices& choices,
                       const uint8_t* records, int first, int end, int* mb_bits) {
  thread_local BitWriter rbsp;  // A new one would grow in steps, each of them cleared, copied and paged in.
  rbsp.clear();
  SliceDataParams params = slice_data_params(config, plan, choices, first, end);
  params.mb_bits = mb_bits;
  write_slice_header(config, plan, choices, first, rbsp);
  CodedSlice slice;
  slice.stats = write_slice_data(params, records, rbsp);
  const NalType type = plan.idr ? NalType::kIdrSlice : NalType::kSlice;
  slice.nal_bytes = append_nal(type, priority_of(plan), rbsp.bytes(), slice.bytes);
  if (config.slice_max_size > 0) {
    // Each pads for its own bins, since the last may have no room for those of all.
    const size_t unpadded = slice.bytes.size();
    append_cabac_zero_words(slice.stats.bins, raw_bytes(config, end - first), slice.nal_bytes, slice.bytes);
    slice.nal_bytes += slice.bytes.size() - unpadded;
  }
  return slice;
}

// In the order of clause 7.4.1.2.3.
AccessUnit start_unit(const Config& config, const PicturePlan& plan) {
  AccessUnit unit;
  if (config.delimiters) {
    BitWriter rbsp;
    rbsp.put_bits(plan.type == SliceType::kI ? 0 : plan.type == SliceType::kP ? 1 : 2, 3);  // primary_pic_type
    rbsp.put_trailing_bits();
    append_nal(NalType::kDelimiter, NalPriority::kDisposable, rbsp.bytes(), unit.bytes);
  }
  if (plan.keyframe) std::ranges::copy(parameter_sets(config.with_aspect(plan.aspect)), std::back_inserter(unit.bytes));
  unit.messages_offset = unit.bytes.size();
  if (plan.keyframe) {
    for (const SeiMessage& message : hdr_messages(config)) append_sei(message, unit.bytes);
  }
  for (const SeiMessage& message : plan.messages) append_sei(message, unit.bytes);
  return unit;
}

AccessUnit join_slices(const Config& config, const PicturePlan& plan, const std::vector<CodedSlice>& slices) {
  AccessUnit unit = start_unit(config, plan);
  size_t size = unit.bytes.size();
  for (const CodedSlice& slice : slices) size += slice.bytes.size();
  unit.bytes.reserve(size);

  size_t nal_bytes = 0;
  for (const CodedSlice& slice : slices) {
    if (slice.failure) std::rethrow_exception(slice.failure);
    unit.bytes.insert(unit.bytes.end(), slice.bytes.begin(), slice.bytes.end());
    nal_bytes += slice.nal_bytes;
    unit.stats.bins += slice.stats.bins;
    unit.stats.largest_mb_bits = std::max(unit.stats.largest_mb_bits, slice.stats.largest_mb_bits);
  }
  if (config.cabac) {
    append_cabac_zero_words(unit.stats.bins, raw_bytes(config, config.mb_width() * config.mb_height()), nal_bytes,
                            unit.bytes);
  }
  return unit;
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
                             const uint8_t* records, const SliceLoop& loop, Slicing* slicing) {
  const Slicing::Borders borders =
      slicing != nullptr ? slicing->borders() : Slicing::even_borders(config, choices.slices.value_or(config.slices));
  std::vector<int> mb_bits(slicing != nullptr ? borders.back() : 0);
  std::vector<CodedSlice> slices(borders.size() - 1);
  const auto count = static_cast<int>(slices.size());
  // The longest should start first, and the bottom of a picture more often has the detail than the top.
  loop(count, [&](int turn) {
    const int index = count - 1 - turn;
    try {
      slices[index] = write_slice(config, plan, choices, records, borders[index], borders[index + 1],
                                  slicing != nullptr ? mb_bits.data() : nullptr);
    } catch (...) {
      slices[index].failure = std::current_exception();
    }
  });
  if (slicing != nullptr) {
    std::vector<int> slice_bytes(slices.size());
    std::ranges::transform(slices, slice_bytes.begin(), &CodedSlice::nal_bytes);
    slicing->measure({std::move(slice_bytes), std::move(mb_bits)});
  }
  return join_slices(config, plan, slices);
}

}  // namespace warpenc::h264
