#include "encoder/mpeg4/intra_predictor.h"

#include <bit>

#include "cuda/kernels/core/zigzag.h"

namespace warpenc::mpeg4 {
namespace {

// The alternate vertical scan (Figure 7-2), as raster positions. The horizontal one is its transpose.
constexpr uint8_t kVerticalScan[64] = {0,  8,  16, 24, 1, 9,  2,  10, 17, 25, 32, 40, 48, 56, 57, 49,
                                       41, 33, 26, 18, 3, 11, 4,  12, 19, 27, 34, 42, 50, 58, 35, 43,
                                       51, 59, 20, 28, 5, 13, 6,  14, 21, 29, 36, 44, 52, 60, 37, 45,
                                       53, 61, 22, 30, 7, 15, 23, 31, 38, 46, 54, 62, 39, 47, 55, 63};

struct Scans {
  uint8_t raster_of_zigzag[64];
  uint8_t place_of_raster[2][64];  // Predicted from the left, and from above.
};

constexpr Scans kScans = [] {
  Scans scans{};
  for (uint8_t i = 0; i < 64; ++i) {
    scans.raster_of_zigzag[scan_position(8, i % 8, i / 8)] = i;
    scans.place_of_raster[0][kVerticalScan[i]] =
        scans.place_of_raster[1][kVerticalScan[i] % 8 * 8 + kVerticalScan[i] / 8] = i;
  }
  return scans;
}();

// Halves go away from zero.
int rounded_quotient(int value, int divisor) { return (value + (value < 0 ? -divisor : divisor) / 2) / divisor; }

// A block in one of the alternate scans.
struct Rescanned {
  const uint8_t* places;
  uint64_t positions = 0;
  int16_t levels[64] = {};

  void add(int raster, int level) {
    const int place = places[raster];
    levels[place] = static_cast<int16_t>(levels[place] + level);
    positions = (positions & ~(uint64_t{1} << place)) | uint64_t{levels[place] != 0} << place;
  }

  ScannedLevels packed(int16_t* out) const {
    const ScannedLevels view{positions, reinterpret_cast<const uint8_t*>(out)};
    for (uint64_t left = positions; left != 0; left &= left - 1) *out++ = levels[std::countr_zero(left)];
    return view;
  }
};

}  // namespace

const IntraPredictor::Edges& IntraPredictor::neighbour(int x, int row, int block, int left, int up) const {
  static constexpr Edges kMissing;
  const bool luma = block < 4;
  const int its_row = row - (luma && block >= 2 ? 0 : up);
  if (its_row < 0) return kMissing;
  const Mb& mb = rows_[its_row % 2][1 + x - (luma && block % 2 == 1 ? 0 : left)];
  return mb.row == its_row ? mb.blocks[luma ? block ^ left ^ (2 * up) : block] : kMissing;
}

IntraMb IntraPredictor::predict(int x, int row, int quantiser, const MbLevels& blocks) {
  Mb& own = rows_[row % 2][1 + x] = {row, {}};
  IntraMb mb;
  MbLevels predicted;
  int saving = 0;
  for (int block = 0; block < kBlocks; ++block) {
    const Edges& left = neighbour(x, row, block, 1, 0);
    const Edges& top = neighbour(x, row, block, 0, 1);
    const int corner = neighbour(x, row, block, 1, 1).dc;
    const bool from_top = magnitude(left.dc - corner) < magnitude(corner - top.dc);
    const Edges& from = from_top ? top : left;
    const int scaler = dc_scaler(quantiser, block < 4);
    const int dc = load<int16_t>(blocks[block].levels);
    Edges& edges = own.blocks[block] = {dc * scaler, quantiser, {}};
    mb.dc_differences[block] = dc - rounded_quotient(from.dc, scaler);

    const ScannedLevels& ac = mb.ac[block] = {blocks[block].positions - 1, blocks[block].levels + sizeof(int16_t)};
    Rescanned residual{kScans.place_of_raster[from_top]};
    const uint8_t* levels = ac.levels;
    for (uint64_t rest = ac.positions; rest != 0; rest &= rest - 1, levels += sizeof(int16_t)) {
      const int raster = kScans.raster_of_zigzag[std::countr_zero(rest)];
      const auto level = load<int16_t>(levels);
      residual.add(raster, level);
      if (raster % 8 == 0) edges.lines[0][raster / 8] = level;
      if (raster < 8) edges.lines[1][raster] = level;
    }
    for (int i = 1; i < 8; ++i) {
      const int level = from.lines[from_top][i];
      if (level != 0) residual.add(from_top ? i : 8 * i, -rounded_quotient(level * from.quantiser, quantiser));
    }
    predicted[block] = residual.packed(residuals_[block]);
    saving += bits_of_intra_levels(ac) - bits_of_intra_levels(predicted[block]);
  }
  mb.ac_predicted = saving > 0;
  if (mb.ac_predicted) mb.ac = predicted;
  return mb;
}

}  // namespace warpenc::mpeg4
