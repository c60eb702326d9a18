// Binarisation of a macroblock's type and prediction for CABAC (clauses 7.3.5.1, 7.3.5.2 and 9.3.2).
#pragma once

#include "cuda/kernels/h264/cabac/bins.h"
#include "cuda/kernels/h264/cabac/neighbour.h"
#include "cuda/kernels/h264/syntax_values.h"

namespace warpenc::h264 {

// What a slice's headers say of its macroblocks' syntax.
struct SliceSyntax {
  SliceType type;
  bool transform_8x8;    // transform_8x8_mode_flag
  bool chooses_refs[2];  // Whether the list has more than one.
};

// Table 9-36. The contexts of the later bins are those of table 9-39 and clause 9.3.3.1.2.
WARPENC_FN void put_intra_type(SliceType slice, const Macroblock& mb, int increment, auto& bins) {
  const int own = slice == SliceType::kI;  // An I slice has a context for each bin.
  const int base = own ? ctx::kMbTypeI + 2 : slice == SliceType::kP ? ctx::kIntraTypeP : ctx::kIntraTypeB;
  bins.put({own ? ctx::kMbTypeI + increment : base, !mb.is_intra_nxn()});
  if (mb.type() != MbType::kIntra16x16) return;
  bins.put({ctx::kTerminate, false});
  bins.put({base + 1, mb.luma_cbp() != 0});
  bins.put({base + 2, mb.chroma_cbp() > 0});
  bins.put_if(mb.chroma_cbp() > 0, {base + 2 + own, mb.chroma_cbp() > 1});
  bins.put({base + 3 + own, (mb.head().luma_mode & 2) != 0});
  bins.put({base + 3 + 2 * own, (mb.head().luma_mode & 1) != 0});
}

WARPENC_FN void put_p_type(const Macroblock& mb, auto& bins) {
  bins.put({ctx::kMbTypeP, mb.is_intra()});
  if (mb.is_intra()) return;
  const bool halves = mb.type() == MbType::kInter16x8 || mb.type() == MbType::kInter8x16;
  bins.put({ctx::kMbTypeP + 1, halves});
  bins.put({ctx::kMbTypeP + (halves ? 3 : 2), mb.type() == MbType::kInter16x8 || mb.type() == MbType::kInter8x8});
}

// The bins of an mb_type in a B slice after the first, which gets its context from the neighbours.
struct BTypeBins {
  constexpr BTypeBins(const char* digits) {
    for (; digits[count + 1] != 0; ++count) {
      const int increment = count == 0 ? 3 : count == 1 && digits[1] == '1' ? 4 : 5;
      bins[count] = Bin(ctx::kMbTypeB + increment, digits[count + 1] == '1');
    }
  }

  Bin bins[kBinRun] = {};
  int count = 0;
};

// Table 9-37, by mb_type. The last comes before an intra type.
WARPENC_TABLE BTypeBins kBTypes[] = {"0",       "100",     "101",     "110000",  "110001",  "110010",
                                     "110011",  "110100",  "110101",  "110110",  "110111",  "111110",
                                     "1110000", "1110001", "1110010", "1110011", "1110100", "1110101",
                                     "1110110", "1110111", "1111000", "1111001", "111111",  "111101"};

WARPENC_FN void put_b_type(const Macroblock& mb, int increment, auto& bins) {
  constexpr int kIntraPrefix = 23;
  const BTypeBins& type = kBTypes[mb.is_intra() ? kIntraPrefix : b_mb_type(mb)];
  bins.put({ctx::kMbTypeB + increment, mb.type() != MbType::kDirect});
  bins.put_run(type.bins, type.count);
}

// mb_type. For I_PCM it stops before the terminating bin.
WARPENC_FN void put_mb_type(SliceType slice, const Macroblock& mb, CabacNeighbours near, auto& bins) {
  const int increment = near.left.unusual_type + near.top.unusual_type;
  if (slice == SliceType::kP) put_p_type(mb, bins);
  if (slice == SliceType::kB) put_b_type(mb, increment, bins);
  if (mb.is_intra()) put_intra_type(slice, mb, increment, bins);
}

// mb_pred() of an intra macroblock.
WARPENC_FN void put_intra_modes(const Macroblock& mb, CabacNeighbours near, auto& bins) {
  const int step = mb.type() == MbType::kIntra8x8 ? 4 : 1;
  WARPENC_NO_UNROLL
  for (int block = 0; block < 16 && mb.is_intra_nxn(); block += step) {
    const int8_t mode = mb.intra().coded_mode[block];
    bins.put({ctx::kModePredicted, mode < 0});
    for (int bit = 0; bit < 3; ++bit) bins.put_if(mode >= 0, {ctx::kRemainingMode, (mode >> bit & 1) != 0});
  }
  const int mode = mb.head().chroma_mode;
  bins.put({ctx::kChromaMode + near.left.chroma_not_dc + near.top.chroma_not_dc, mode > 0});
  bins.put_if(mode > 0, {ctx::kChromaMode + 3, mode > 1});
  bins.put_if(mode > 1, {ctx::kChromaMode + 3, mode > 2});
}

// Table 9-38. In a B slice it is 0 for direct, 100 for list 0, 101 for list 1 and 11000 for both.
WARPENC_FN void put_sub_type(SliceType slice, int lists, auto& bins) {
  if (slice == SliceType::kP) return bins.put({ctx::kSubMbTypeP, true});
  const bool both = lists == 3;
  bins.put({ctx::kSubMbTypeB, lists != 0});
  bins.put_if(lists != 0, {ctx::kSubMbTypeB + 1, both});
  bins.put_if(both, {ctx::kSubMbTypeB + 2, false});
  bins.put_if(both, {ctx::kSubMbTypeB + 3, false});
  bins.put_if(lists != 0, {ctx::kSubMbTypeB + 3, lists == 2});
}

// The ones of a component's prefix after the first.
struct MvdOnes {
  constexpr explicit MvdOnes(int base) {
    for (int i = 0; i < kBinRun; ++i) bins[i] = Bin(base + 3 + lesser(i, 3), true);
  }

  Bin bins[kBinRun] = {};
};
WARPENC_TABLE MvdOnes kMvdOnes[] = {MvdOnes(ctx::kMvdX), MvdOnes(ctx::kMvdY)};

// UEG3 with a prefix of up to 9 bins (clause 9.3.2.3).
WARPENC_FN void put_mvd(int component, int mvd, int neighbour_sum, auto& bins) {
  constexpr int kLongestPrefix = 9;
  const int size = magnitude(mvd);
  const int base = component == 0 ? ctx::kMvdX : ctx::kMvdY;
  const int first = base + (neighbour_sum >= 3) + (neighbour_sum >= kLargeMvd);
  bins.put_if(size > 0, {first, true});
  bins.put_run(kMvdOnes[component].bins, clamp(size, 1, kLongestPrefix) - 1);
  if (size >= kLongestPrefix) return put_escape(size - kLongestPrefix, 3, mvd < 0, bins);
  const int last = base + 2 + lesser(size, 4);
  bins.put(Bin::end_of(last + (size == 0) * (first - last), mvd));
  bins.count_further(size > 0);
}

// The quadrant to the left of q is q ^ 1, and the one above it q ^ 2. Bits 0 and 1 of q say in which macroblock.
//
// `sent` has bit 4 * list + quadrant for the first quadrant of each partition that uses the list, which is the stream's
// order. One loop over its bits leaves the processor one branch to guess, where lists and partitions would be several.
WARPENC_FN void put_refs(const InterRecord& inter, unsigned sent, CabacNeighbours near, auto& bins) {
  const int left = (near.own.far_refs << 1 & 0xaa) | (near.left.far_refs >> 1 & 0x55);
  const int top = (near.own.far_refs << 2 & 0xcc) | (near.top.far_refs >> 2 & 0x33);
  WARPENC_NO_UNROLL
  for (; sent != 0; sent &= sent - 1) {
    const int at = lowest_bit(sent);
    const int increment = (left >> at & 1) + 2 * (top >> at & 1);
    put_unary(inter.ref[at >> 2][at & 3], ctx::kRefIdx + increment, ctx::kRefIdx + 4, ctx::kRefIdx + 5, bins);
  }
}

WARPENC_FN void put_mvds(const InterRecord& inter, unsigned sent, CabacNeighbours near, auto& bins) {
  WARPENC_NO_UNROLL
  for (; sent != 0; sent &= sent - 1) {
    const int at = lowest_bit(sent);
    const uint8_t* left = (has_bit(at, 0) ? near.own : near.left).mvd + 2 * (at ^ 1);
    const uint8_t* top = (has_bit(at, 1) ? near.own : near.top).mvd + 2 * (at ^ 2);
    WARPENC_UNROLL
    for (int i = 0; i < 2; ++i) put_mvd(i, inter.mvd[at >> 2][at & 3][i], left[i] + top[i], bins);
  }
}

// mb_pred() or sub_mb_pred() of a macroblock with motion.
WARPENC_FN void put_motion(SliceSyntax slice, const Macroblock& mb, CabacNeighbours near, auto& bins) {
  WARPENC_NO_UNROLL
  for (int quadrant = 0; quadrant < 4 && mb.type() == MbType::kInter8x8; ++quadrant)
    put_sub_type(slice.type, lists_used(mb.inter(), quadrant), bins);
  const unsigned in_each_list = slice.type == SliceType::kB ? 0x11 : 0x01;
  const unsigned sent = refs_from(mb.inter(), 0) & first_quadrants(mb.type()) * in_each_list;
  put_refs(mb.inter(), sent & ((slice.chooses_refs[0] ? 0x0f : 0) | (slice.chooses_refs[1] ? 0xf0 : 0)), near, bins);
  put_mvds(mb.inter(), sent, near, bins);
}

}  // namespace warpenc::h264
