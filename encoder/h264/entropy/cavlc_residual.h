// residual() with CAVLC (clauses 7.3.5.3 and 9.2).
#pragma once

#include <cstdint>

#include "cuda/kernels/h264/record_reader.h"
#include "encoder/base/bit_writer.h"

namespace warpenc::h264 {

// TotalCoeff of the blocks along a macroblock's edge: four of luma, two of Cb and two of Cr.
struct EdgeCounts {
  uint8_t blocks[8];

  static constexpr EdgeCounts all(uint8_t count) { return {{count, count, count, count, count, count, count, count}}; }
};

inline constexpr uint8_t kOutsideCount = 64;  // For blocks outside the slice.

// `left` and `top` hold the edges that the neighbours turn to the macroblock, and get its right and bottom edge.
// Levels must lie within +-2063, which a level_prefix of 15 always reaches; only High profile allows a longer one.
void write_cavlc_residual(const Macroblock& mb, EdgeCounts& left, EdgeCounts& top, BitWriter& out);

}  // namespace warpenc::h264
