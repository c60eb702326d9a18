#include "encoder/h264/entropy/cabac_slice.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "cuda/kernels/h264/cabac/binarise.h"
#include "encoder/h264/entropy/arithmetic_coder.h"
#include "encoder/h264/entropy/bin_queue.h"

namespace warpenc::h264 {
namespace {

ContextStates initial_states(const SliceDataParams& params) {
  return initial_context_states(params.type, params.cabac_init_idc,
                                std::max(params.qp - qp_offset_at(params.depth), 0));
}

class CabacSliceWriter {
 public:
  CabacSliceWriter(const SliceDataParams& params, BitWriter& out)
      : params_(params),
        out_(out),
        coder_(out),
        states_(initial_states(params)),
        neighbours_(params.mb_width + 1, CabacNeighbour::of_outside()),
        qp_(params.qp) {}

  SliceDataStats write(const uint8_t* records) {
    const int end = params_.first_row + params_.mb_height;
    size_t measured = coder_.bit_count();
    MacroblockRow(records, params_.mb_width, params_.first_row).prefetch(params_.first_column, params_.end_column());
    for (int y = params_.first_row; y < end; ++y) {
      const MacroblockRow row(records, params_.mb_width, y);
      const MacroblockRow below(records, params_.mb_width, std::min(y + 1, end - 1));
      for (int x = write_flags(row, below, params_.first_column); x < params_.end_column();
           x = write_flags(row, below, x + 1)) {
        write_macroblock(row.at(x), x);
        if (params_.mb_bits == nullptr) continue;
        params_.mb_bits[y * params_.mb_width + x] = static_cast<int>(coder_.bit_count() - measured);
        measured = coder_.bit_count();
      }
    }
    coder_.encode_stop();  // end_of_slice_flag, and the trailing bits.

    const auto macroblocks = static_cast<uint64_t>(params_.columns) * params_.mb_height;
    stats_.bins += macroblocks * (params_.type == SliceType::kI ? 1 : 2);
    return stats_;
  }

 private:
  // Sends end_of_slice_flag and mb_skip_flag from column `x` up to the next macroblock_layer(), and returns its
  // column, or the end if the row has no more.
  int write_flags(const MacroblockRow& row, const MacroblockRow& below, int x) {
    ArithmeticCoder coder = coder_;
    ContextState* const skip_states = &states_[skip_context(params_.type)];
    CabacNeighbour* const columns = neighbours_.data() + 1;
    const int end = params_.end_column();
    const int first = x;
    for (int left = columns[x - 1].not_skipped; x < end; ++x, left = 0) {
      below.prefetch(x, x + 1);  // One at a time: a whole row's would fill the queue of cache misses, and stall.
      if (started_) coder.encode_continue();
      started_ = true;
      if (params_.type == SliceType::kI) break;
      const bool skipped = row.skipped(x);
      coder.encode(skip_states[left + columns[x].not_skipped], skipped ? Symbol::kOne : Symbol::kZero);
      if (!skipped) break;
      columns[x] = {};
    }
    qp_changed_ = qp_changed_ && x == first;
    coder_ = coder;
    return x;
  }

  void write_macroblock(const Macroblock& mb, int x) {
    const size_t start = coder_.bit_count();
    const CabacNeighbour own = CabacNeighbour::of(mb, params_.type);
    const int qp = mb.has_residual() ? mb.head().qp : qp_;
    const SliceSyntax syntax{params_.type, params_.transform_8x8, {params_.ref_count[0] > 1, params_.ref_count[1] > 1}};
    bins_.clear();
    put_macroblock(syntax, mb, {neighbours_[x], neighbours_[x + 1], own},
                   {qp_delta(qp_, qp, params_.depth), qp_changed_}, bins_);
    neighbours_[x + 1] = own;
    qp_changed_ = qp != std::exchange(qp_, qp);
    coder_.encode(bins_.entries(), states_);
    stats_.bins += bins_.bins();
    if (mb.type() == MbType::kPcm) write_pcm(mb);
    stats_.largest_mb_bits = std::max(stats_.largest_mb_bits, static_cast<int>(coder_.bit_count() - start));
  }

  // The samples interrupt the arithmetic code, which then starts afresh with the contexts as they were (9.3.1.2).
  void write_pcm(const Macroblock& mb) {
    coder_.encode_stop();
    ++stats_.bins;
    out_.put_bytes({mb.body(), mb.body() + pcm_bytes(params_.depth)});
  }

  const SliceDataParams params_;
  BitWriter& out_;
  ArithmeticCoder coder_;
  ContextStates states_;
  BinQueue bins_;
  std::vector<CabacNeighbour> neighbours_;  // The latest macroblock of column x is at x + 1.
  int qp_;
  bool qp_changed_ = false;  // By the macroblock just before.
  bool started_ = false;
  SliceDataStats stats_;
};

// From the bins of `Binarise`, which lack only the last end_of_slice_flag.
SliceDataStats write_stretches(const SliceDataParams& params, const uint8_t* records, BitWriter& out) {
  ArithmeticCoder coder(out);
  ContextStates states = initial_states(params);
  const uint8_t* const area = records + sizeof(PictureRecord);
  const int in_row = stretches_in_row(params.mb_width);
  const std::span stretches(reinterpret_cast<const Stretch*>(area) + params.first_row * in_row,
                            params.mb_height * in_row);
  SliceDataStats stats{.bins = 1};
  for (const Stretch& stretch : stretches) {
    // They lie in any order, and in no cache. The hardware follows once it has seen a few lines.
    for (int line = 0; line < 4 && &stretch != &stretches.back(); ++line)
      __builtin_prefetch(area + (&stretch + 1)->offset + 64 * line);
    coder.encode({reinterpret_cast<const Bin*>(area + stretch.offset), stretch.entries}, states);
    stats.bins += stretch.bins;
  }
  coder.encode_stop();
  return stats;
}

}  // namespace

SliceDataStats write_cabac_slice(const SliceDataParams& params, const uint8_t* records, BitWriter& out) {
  out.align_with_ones();  // cabac_alignment_one_bit
  if (load<PictureRecord>(records).has_bins()) return write_stretches(params, records, out);
  return CabacSliceWriter(params, out).write(records);
}

}  // namespace warpenc::h264
