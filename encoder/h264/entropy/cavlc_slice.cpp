#include "encoder/h264/entropy/cavlc_slice.h"

#include <algorithm>
#include <vector>

#include "cuda/kernels/h264/syntax_values.h"
#include "encoder/h264/entropy/cavlc_residual.h"
#include "encoder/h264/entropy/cavlc_tables.h"

namespace warpenc::h264 {
namespace {

// Table 7-11
int intra_mb_type(const Macroblock& mb) {
  constexpr int kPcmType = 25;
  if (mb.is_intra_nxn()) return 0;
  if (mb.type() == MbType::kPcm) return kPcmType;
  return 1 + mb.head().luma_mode + 4 * mb.chroma_cbp() + (mb.luma_cbp() != 0 ? 12 : 0);
}

class CavlcSliceWriter {
 public:
  CavlcSliceWriter(const SliceDataParams& params, BitWriter& out)
      : params_(params), out_(out), tops_(params.mb_width, EdgeCounts::all(kOutsideCount)), qp_(params.qp) {}

  SliceDataStats write(const uint8_t* records) {
    const int end = params_.first_row + params_.mb_height;
    MacroblockRow(records, params_.mb_width, params_.first_row).prefetch(params_.first_column, params_.end_column());
    for (int y = params_.first_row; y < end; ++y) {
      const MacroblockRow below(records, params_.mb_width, std::min(y + 1, end - 1));
      write_row(MacroblockRow(records, params_.mb_width, y), below, y);
    }
    if (skip_run_ > 0) out_.put_ue(skip_run_);
    out_.put_trailing_bits();
    return stats_;
  }

 private:
  void write_row(const MacroblockRow& row, const MacroblockRow& below, int y) {
    left_ = EdgeCounts::all(kOutsideCount);
    for (int x = params_.first_column; x < params_.end_column(); ++x) {
      below.prefetch(x, x + 1);
      if (row.skipped(x)) {
        ++skip_run_;
        left_ = tops_[x] = EdgeCounts::all(0);
        continue;
      }
      const size_t before_run = out_.bit_count();
      if (params_.type != SliceType::kI) out_.put_ue(skip_run_);
      skip_run_ = 0;
      const size_t start = out_.bit_count();
      write_macroblock(row.at(x), tops_[x]);
      stats_.largest_mb_bits = std::max(stats_.largest_mb_bits, static_cast<int>(out_.bit_count() - start));
      if (params_.mb_bits != nullptr)
        params_.mb_bits[y * params_.mb_width + x] = static_cast<int>(out_.bit_count() - before_run);
    }
  }

  void write_macroblock(const Macroblock& mb, EdgeCounts& top) {
    out_.put_ue(mb_type(mb));
    if (mb.type() == MbType::kPcm) {
      out_.align_with_zeros();
      out_.put_bytes({mb.body(), mb.body() + pcm_bytes(params_.depth)});
      left_ = top = EdgeCounts::all(16);
      return;
    }
    if (mb.is_intra()) put_intra_modes(mb);
    if (mb.has_motion()) put_motion(mb);
    if (mb.type() != MbType::kIntra16x16) out_.put_ue((mb.is_intra() ? kIntraCbpCode : kInterCbpCode)[mb.head().cbp]);
    if (!mb.has_residual()) {
      left_ = top = EdgeCounts::all(0);
      return;
    }
    if (params_.transform_8x8 && !mb.is_intra() && mb.luma_cbp() != 0) out_.put_bits(mb.head().transform_8x8, 1);
    out_.put_se(qp_delta(qp_, mb.head().qp, params_.depth));
    qp_ = mb.head().qp;
    write_cavlc_residual(mb, left_, top, out_);
  }

  [[nodiscard]] int mb_type(const Macroblock& mb) const {
    constexpr int kFirstIntraType[] = {5, 23, 0};  // By SliceType.
    constexpr int kP8x8Ref0 = 4;
    if (mb.is_intra()) return kFirstIntraType[static_cast<int>(params_.type)] + intra_mb_type(mb);
    if (params_.type == SliceType::kB) return b_mb_type(mb);
    return implies_refs(mb) ? kP8x8Ref0 : p_mb_type(mb);
  }

  // The code of P_8x8ref0 is as long as that of P_8x8, and saves four of ref_idx.
  [[nodiscard]] bool implies_refs(const Macroblock& mb) const {
    return params_.type == SliceType::kP && params_.ref_count[0] > 1 && mb.type() == MbType::kInter8x8 &&
           std::ranges::count(mb.inter().ref[0], 0) == 4;
  }

  void put_intra_modes(const Macroblock& mb) {
    if (mb.is_intra_nxn()) {
      if (params_.transform_8x8) out_.put_bits(mb.head().transform_8x8, 1);
      const int step = mb.type() == MbType::kIntra8x8 ? 4 : 1;
      for (int block = 0; block < 16; block += step) {
        const int8_t mode = mb.intra().coded_mode[block];
        out_.put_bits(mode < 0 ? 1 : mode, mode < 0 ? 1 : 4);  // The flag, and after a 0 the three bits of the mode.
      }
    }
    out_.put_ue(mb.head().chroma_mode);
  }

  void put_motion(const Macroblock& mb) {
    const bool b_slice = params_.type == SliceType::kB;
    const int lists = b_slice ? 2 : 1;
    if (mb.type() == MbType::kInter8x8) {
      for (int quadrant = 0; quadrant < 4; ++quadrant) out_.put_ue(b_slice ? lists_used(mb.inter(), quadrant) : 0);
    }
    for (int list = 0; list < lists; ++list) {
      if (params_.ref_count[list] > 1 && !implies_refs(mb)) put_refs(mb, list);
    }
    for (int list = 0; list < lists; ++list) put_mvds(mb, list);
  }

  // te(v) is one inverted bit where there are only two values (clause 9.1).
  void put_refs(const Macroblock& mb, int list) {
    for_each_partition(mb.type(), [&](int quadrant) {
      const int8_t ref = mb.inter().ref[list][quadrant];
      if (ref < 0) return;
      if (params_.ref_count[list] == 2) {
        out_.put_flag(ref == 0);
      } else {
        out_.put_ue(ref);
      }
    });
  }

  void put_mvds(const Macroblock& mb, int list) {
    for_each_partition(mb.type(), [&](int quadrant) {
      if (mb.inter().ref[list][quadrant] < 0) return;
      for (const int16_t component : mb.inter().mvd[list][quadrant]) out_.put_se(component);
    });
  }

  const SliceDataParams params_;
  BitWriter& out_;
  std::vector<EdgeCounts> tops_;  // By column.
  EdgeCounts left_{};
  int qp_;
  uint32_t skip_run_ = 0;
  SliceDataStats stats_;
};

}  // namespace

SliceDataStats write_cavlc_slice(const SliceDataParams& params, const uint8_t* records, BitWriter& out) {
  return CavlcSliceWriter(params, out).write(records);
}

}  // namespace warpenc::h264
