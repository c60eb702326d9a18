#include "encoder/h264/entropy/cabac_slice.h"

#include <algorithm>
#include <vector>

#include "encoder/h264/entropy/arithmetic_coder.h"
#include "encoder/h264/entropy/cabac_prediction.h"
#include "encoder/h264/entropy/cabac_residual.h"
#include "encoder/h264/entropy/syntax_values.h"

namespace warpenc::h264 {
namespace {

// Clause 9.3.3.1.1.4. A luma bin's context counts the neighbouring quadrants that have no levels.
void put_cbp(const Macroblock& mb, CabacNeighbours near, BinQueue& bins) {
  const int luma = mb.luma_cbp();
  const int empty_left = ~((luma << 1 & 0b1010) | (near.left.cbp >> 1 & 0b0101));
  const int empty_above = ~((luma << 2 & 0b1100) | (near.top.cbp >> 2 & 0b0011));
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const int increment = (empty_left >> quadrant & 1) + 2 * (empty_above >> quadrant & 1);
    bins.put(ctx::kCbpLuma + increment, (luma >> quadrant & 1) != 0);
  }
  const int left = near.left.cbp >> 4;
  const int top = near.top.cbp >> 4;
  bins.put(ctx::kCbpChroma + (left > 0 ? 1 : 0) + (top > 0 ? 2 : 0), mb.chroma_cbp() > 0);
  bins.put_if(mb.chroma_cbp() > 0, Bin(ctx::kCbpChroma + 4 + (left >> 1) + (top & 2), mb.chroma_cbp() > 1));
}

class CabacSliceWriter {
 public:
  CabacSliceWriter(const SliceDataParams& params, BitWriter& out)
      : params_(params),
        out_(out),
        coder_(out),
        states_(initial_context_states(params.type, params.cabac_init_idc,
                                       std::max(params.qp - qp_offset_at(params.depth), 0))),
        neighbours_(params.mb_width + 1, kOutsideNeighbour),
        qp_(params.qp) {}

  SliceDataStats write(const uint8_t* records) {
    const int end = params_.first_row + params_.mb_height;
    size_t measured = coder_.bit_count();
    MacroblockRow(records, params_.mb_width, params_.first_row).prefetch();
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
    ContextState* const skip_states = &states_[params_.type == SliceType::kB ? ctx::kSkipB : ctx::kSkipP];
    CabacNeighbour* const columns = neighbours_.data() + 1;
    const int end = params_.end_column();
    const int first = x;
    for (int left = columns[x - 1].not_skipped; x < end; ++x, left = 0) {
      below.prefetch(x);  // One at a time: a whole row's would fill the queue of cache misses, and stall.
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
    const CabacNeighbours near{neighbours_[x], neighbours_[x + 1]};
    const bool pcm = mb.type() == MbType::kPcm;
    bins_.clear();
    binarise_mb_type(params_.type, mb, near, bins_);
    neighbours_[x + 1] = pcm ? kPcmNeighbour : binarise_after_type(mb, near);
    coder_.encode(bins_, states_);
    stats_.bins += bins_.bins();
    if (pcm) write_pcm(mb);
    stats_.largest_mb_bits = std::max(stats_.largest_mb_bits, static_cast<int>(coder_.bit_count() - start));
  }

  // The samples interrupt the arithmetic code, which then starts afresh with the contexts as they were (9.3.1.2).
  void write_pcm(const Macroblock& mb) {
    coder_.encode_stop();
    ++stats_.bins;
    out_.put_bytes(mb.pcm_samples(params_.depth));
    qp_changed_ = false;
  }

  CabacNeighbour binarise_after_type(const Macroblock& mb, CabacNeighbours near) {
    CabacNeighbour own;
    own.cbp = mb.head().cbp;
    own.not_skipped = 1;
    own.unusual_type = (params_.type == SliceType::kI ? mb.is_intra_nxn() : mb.type() == MbType::kDirect) ? 0 : 1;
    own.transform_8x8 = mb.head().transform_8x8;
    const Bin transform(ctx::kTransform8x8 + near.left.transform_8x8 + near.top.transform_8x8, own.transform_8x8 != 0);

    if (mb.is_intra()) {
      bins_.put_if(params_.transform_8x8 && mb.is_intra_nxn(), transform);
      binarise_intra_modes(mb, near, bins_);
      own.chroma_not_dc = mb.head().chroma_mode != 0 ? 1 : 0;
    } else if (mb.has_motion()) {
      binarise_motion(params_, mb, near, own, bins_);
    }
    if (mb.type() != MbType::kIntra16x16) put_cbp(mb, near, bins_);
    if (mb.has_residual()) {
      bins_.put_if(params_.transform_8x8 && !mb.is_intra() && mb.luma_cbp() != 0, transform);
      put_qp(mb.head().qp);
      own.coded_blocks = binarise_residual(mb, near, bins_);
    } else {
      qp_changed_ = false;
    }
    return own;
  }

  void put_qp(int qp) {
    const auto code = static_cast<int>(signed_code_number(qp_delta(qp_, qp, params_.depth)));
    bins_.put_unary(code, ctx::kQpDelta + (qp_changed_ ? 1 : 0), ctx::kQpDelta + 2, ctx::kQpDelta + 3);
    qp_changed_ = code != 0;
    qp_ = qp;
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

}  // namespace

SliceDataStats write_cabac_slice(const SliceDataParams& params, const uint8_t* records, BitWriter& out) {
  out.align_with_ones();  // cabac_alignment_one_bit
  return CabacSliceWriter(params, out).write(records);
}

}  // namespace warpenc::h264
