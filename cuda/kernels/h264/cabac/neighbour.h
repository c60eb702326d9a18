// What CABAC's choice of contexts needs to know of a macroblock (clause 9.3.3.1.1).
#pragma once

#include "cuda/kernels/h264/record_reader.h"

namespace warpenc::h264 {

inline constexpr int kLargeMvd = 33;  // A sum of the neighbours' magnitudes from which the context no longer changes.

// Bit 4 * list + quadrant: ref_idx is at least `least`, which is 0 or 1.
WARPENC_FN unsigned refs_from(const InterRecord& inter, int least) {
  constexpr uint32_t kEachByte = 0x0101'0101;
  const auto of_list = [&](int list) {
    const auto refs = load<uint32_t>(inter.ref[list]);
    const uint32_t enough = ((refs | kEachByte << 7) - kEachByte * least) & ~refs;  // In each byte's top bit.
    return (enough >> 7 & kEachByte) * 0x1020'4080 >> 28;
  };
  return of_list(0) | of_list(1) << 4;
}

// A skipped macroblock is all zeros. The flags are 0 or 1, to be summed into a context's index.
struct CabacNeighbour {
  uint8_t mvd[16];        // Magnitudes in the order of InterRecord, cut off where more makes no difference.
  uint32_t coded_blocks;  // coded_block_flag, by group of levels.
  uint8_t far_refs;       // Bit 4 * list + quadrant: ref_idx was sent and is above 0.
  uint8_t cbp;
  uint8_t not_skipped;
  uint8_t unusual_type;  // Neither I_NxN in an I slice nor direct in a B slice.
  uint8_t transform_8x8;
  uint8_t chroma_not_dc;
  bool outside;  // Of the slice.

  static constexpr CabacNeighbour of_outside() {
    CabacNeighbour none{};
    none.cbp = 0x0f;
    none.outside = true;
    return none;
  }

  static WARPENC_FN CabacNeighbour of(const Macroblock& mb, SliceType slice) {
    const MbRecord& head = mb.head();
    const bool is_pcm = mb.type() == MbType::kPcm;
    CabacNeighbour own{};
    // An 8x8 block has no coded_block_flag. Its neighbours see its bit of the coded block pattern.
    const uint32_t groups = head.coded_groups;
    const uint32_t quadrants = (groups | groups >> 1 | groups >> 2 | groups >> 3) & 0x1111;
    own.coded_blocks = is_pcm ? ~0U : head.transform_8x8 != 0 ? groups | quadrants * 15 : groups;
    own.cbp = is_pcm ? 0x2f : head.cbp;
    own.not_skipped = 1;
    own.unusual_type = slice == SliceType::kI ? !mb.is_intra_nxn() : mb.type() != MbType::kDirect;
    own.transform_8x8 = !is_pcm && head.transform_8x8 != 0;
    own.chroma_not_dc = mb.is_intra() && !is_pcm && head.chroma_mode != 0;
    if (!mb.has_motion()) return own;
    own.far_refs = static_cast<uint8_t>(refs_from(mb.inter(), 1));
    // One flat loop, over a copy that nothing can alias, is a few vector instructions on the host.
    struct alignas(4) Mvds {
      int16_t at[16];
    };
    const auto mvds = load<Mvds>(mb.inter().mvd);
    WARPENC_SIDE_BY_SIDE
    for (int i = 0; i < 16; ++i) own.mvd[i] = static_cast<uint8_t>(lesser(magnitude(mvds.at[i]), kLargeMvd));
    return own;
  }
};

struct CabacNeighbours {
  const CabacNeighbour& left;
  const CabacNeighbour& top;
  const CabacNeighbour& own;
};

}  // namespace warpenc::h264
