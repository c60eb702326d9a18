// What CABAC's choice of contexts needs to know of a macroblock (clause 9.3.3.1.1).
#pragma once

#include <cstdint>

namespace warpenc::h264 {

// A skipped macroblock is all zeros. The flags are 0 or 1, to be summed into a context's index.
struct alignas(32) CabacNeighbour {
  uint8_t mvd[2][4][2] = {};  // Magnitudes as in InterRecord, cut off where more makes no difference.
  uint32_t coded_blocks = 0;  // coded_block_flag, by group of levels.
  uint8_t far_refs = 0;       // Bit 4 * list + quadrant: ref_idx was sent and is above 0.
  uint8_t cbp = 0;
  uint8_t not_skipped = 0;
  uint8_t unusual_type = 0;  // Neither I_NxN in an I slice nor direct in a B slice.
  uint8_t transform_8x8 = 0;
  uint8_t chroma_not_dc = 0;
  bool outside = false;  // Of the slice.
};

inline constexpr CabacNeighbour kOutsideNeighbour = {.cbp = 0x0f, .outside = true};
inline constexpr CabacNeighbour kPcmNeighbour = {.coded_blocks = ~0U, .cbp = 0x2f, .not_skipped = 1, .unusual_type = 1};

struct CabacNeighbours {
  const CabacNeighbour& left;
  const CabacNeighbour& top;
};

}  // namespace warpenc::h264
