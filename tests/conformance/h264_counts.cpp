// What an H.264 slice's records will be written as.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "cuda/kernels/h264/syntax_values.h"
#include "tests/conformance/syntax_counts.h"

namespace warpenc::test {
namespace {

using h264::Macroblock;
using h264::MbType;

constexpr int kDcMode = 2;

class SliceCounter {
 public:
  explicit SliceCounter(const h264::SliceDataParams& params)
      : params_(params), modes_(size_t{16} * params.mb_width * params.mb_height, kDcMode) {}

  void add_skip() const { add(Syntax::kSkip, params_.type == PictureType::kB); }

  void add(const Macroblock& mb, int x, int y) {
    mb.is_intra() ? add_intra(mb, x, y) : add_inter(mb);
    if (mb.type() == MbType::kPcm) return;
    h264::LevelReader reader(mb);
    for (uint32_t turns = h264::by_turn(mb.head().coded_groups); turns != 0; turns &= turns - 1) {
      std::vector<int16_t> levels(count_bits(reader.next_positions(1)));
      std::ranges::generate(levels, [&] { return reader.next_level(); });
      // CAVLC deals the levels of an 8x8 block out anew, so those are left out.
      if (mb.head().transform_8x8 != 0 && lowest_bit(turns) < h264::kChromaDcTurn) continue;
      if (!params_.cabac) add_cavlc_escapes(levels);
      if (params_.cabac && std::ranges::any_of(levels, [](int level) { return std::abs(level) >= 15; }))
        add(Syntax::kEscape, 0);
    }
  }

 private:
  void add(Syntax kind, int value) const { count(kind, value, params_.cabac); }

  void add_intra(const Macroblock& mb, int x, int y) {
    constexpr Syntax kBySlice[] = {Syntax::kIntraTypeInP, Syntax::kIntraTypeInB, Syntax::kIntraTypeInI};
    add(kBySlice[static_cast<int>(params_.type)], static_cast<int>(mb.type()));
    if (mb.type() != MbType::kPcm) add(Syntax::kChromaMode, mb.head().chroma_mode);
    if (mb.type() == MbType::kIntra16x16) {
      add(Syntax::kIntra16x16Form, mb.head().luma_mode + 4 * mb.chroma_cbp() + 12 * (mb.luma_cbp() != 0));
    }
    const int side = mb.type() == MbType::kIntra8x8 ? 2 : 1;
    for (int block = 0; mb.is_intra_nxn() && block < 16; block += side * side) {
      add_mode(mb.intra().coded_mode[block], 4 * x + (block >> 1 & 2) + (block & 1),
               4 * y + (block >> 2 & 2) + (block >> 1 & 1), side);
    }
  }

  // Clause 8.3.1.1. Places count 4x4 blocks from the slice's corner.
  void add_mode(int coded, int x, int y, int side) {
    const int pitch = 4 * params_.mb_width;
    int8_t* own = &modes_[y * pitch + x];
    const int predicted = x == 0 || y == 0 ? kDcMode : std::min(own[-1], own[-pitch]);
    const int mode = coded < 0 ? predicted : coded + (coded >= predicted);
    for (int row = 0; row < side; ++row) std::fill_n(own + row * pitch, side, mode);
    add(side == 1 ? Syntax::kIntra4x4Mode : Syntax::kIntra8x8Mode, mode);
  }

  void add_inter(const Macroblock& mb) const {
    const bool b_slice = params_.type == PictureType::kB;
    add(b_slice ? Syntax::kInterTypeInB : Syntax::kInterTypeInP, b_slice ? b_mb_type(mb) : p_mb_type(mb));
    if (mb.luma_cbp() != 0) add(Syntax::kInterTransform, mb.head().transform_8x8);
    for (int quadrant = 0; mb.has_motion() && quadrant < 4; ++quadrant) {
      if (b_slice && mb.type() == MbType::kInter8x8) add(Syntax::kSubTypeInB, lists_used(mb.inter(), quadrant));
    }
    if (params_.cabac && mb.has_motion() && std::abs(mb.inter().mvd[0][0][0]) >= 9) add(Syntax::kEscape, 1);
  }

  // Clause 9.2.2.1.
  void add_cavlc_escapes(std::span<const int16_t> levels) const {
    int left = static_cast<int>(levels.size());
    int ones = 0;
    for (; left > 0 && ones < 3 && std::abs(levels[left - 1]) == 1; --left) ++ones;
    int suffix_length = levels.size() > 10 && ones < 3;
    for (bool first = true; left-- > 0; first = false) {
      const int size = std::abs(levels[left]);
      const int code = 2 * size - 2 + (levels[left] < 0) - (first && ones < 3 ? 2 : 0);
      if (suffix_length == 0 && code >= 14) add(Syntax::kEscape, code >= 30);
      if (suffix_length > 0 && code >> suffix_length >= 15) add(Syntax::kEscape, 1 + suffix_length);
      if (suffix_length == 0) suffix_length = 1;
      if (2 * size > 3 << suffix_length && suffix_length < 6) ++suffix_length;
    }
  }

  const h264::SliceDataParams& params_;
  std::vector<int8_t> modes_;
};

}  // namespace

void count_h264_slice(const h264::SliceDataParams& params, const uint8_t* records) {
  SliceCounter counter(params);
  for (int y = 0; y < params.mb_height; ++y) {
    const h264::MacroblockRow row(records, params.mb_width, params.first_row + y);
    for (int x = params.first_column; x < params.end_column(); ++x)
      row.skipped(x) ? counter.add_skip() : counter.add(row.at(x), x, y);
  }
}

}  // namespace warpenc::test
