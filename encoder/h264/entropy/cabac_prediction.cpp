#include "encoder/h264/entropy/cabac_prediction.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "encoder/h264/entropy/syntax_values.h"

namespace warpenc::h264 {
namespace {

struct Intra16x16Contexts {
  int luma;
  int chroma[2];
  int mode[2];
};

// Table 9-36. The contexts of the later bins are those of table 9-39 and clause 9.3.3.1.2.
void put_intra_type(const Macroblock& mb, int first_context, const Intra16x16Contexts& contexts, BinQueue& bins) {
  bins.put(first_context, !mb.is_intra_nxn());
  if (mb.type() != MbType::kIntra16x16) return;
  bins.put(ctx::kTerminate, false);
  bins.put(contexts.luma, mb.luma_cbp() != 0);
  bins.put(contexts.chroma[0], mb.chroma_cbp() > 0);
  bins.put_if(mb.chroma_cbp() > 0, Bin(contexts.chroma[1], mb.chroma_cbp() > 1));
  bins.put(contexts.mode[0], (mb.head().luma_mode & 2) != 0);
  bins.put(contexts.mode[1], (mb.head().luma_mode & 1) != 0);
}

void put_intra_suffix(const Macroblock& mb, int base, BinQueue& bins) {
  put_intra_type(mb, base, {base + 1, {base + 2, base + 2}, {base + 3, base + 3}}, bins);
}

void put_p_type(const Macroblock& mb, BinQueue& bins) {
  bins.put(ctx::kMbTypeP, mb.is_intra());
  if (mb.is_intra()) {
    put_intra_suffix(mb, ctx::kIntraTypeP, bins);
    return;
  }
  const bool halves = mb.type() == MbType::kInter16x8 || mb.type() == MbType::kInter8x16;
  bins.put(ctx::kMbTypeP + 1, halves);
  bins.put(ctx::kMbTypeP + (halves ? 3 : 2), mb.type() == MbType::kInter16x8 || mb.type() == MbType::kInter8x8);
}

// The bins of an mb_type in a B slice, whose first is yet to get its context from the neighbours.
struct BTypeBins {
  constexpr BTypeBins(const char* digits) {
    for (; digits[count] != 0; ++count) {
      const int increment = count == 1 ? 3 : count == 2 && digits[1] == '1' ? 4 : 5;
      bins[count] = Bin(ctx::kMbTypeB + increment, digits[count] == '1');
    }
  }

  std::array<Bin, 8> bins{};
  int count = 0;
};

// Table 9-37, by mb_type.
constexpr BTypeBins kBTypes[] = {"0",       "100",     "101",     "110000",  "110001",  "110010",  "110011",  "110100",
                                 "110101",  "110110",  "110111",  "111110",  "1110000", "1110001", "1110010", "1110011",
                                 "1110100", "1110101", "1110110", "1110111", "1111000", "1111001", "111111"};
constexpr BTypeBins kBIntraPrefix = "111101";

void put_b_type(const Macroblock& mb, int increment, BinQueue& bins) {
  const BTypeBins& type = mb.is_intra() ? kBIntraPrefix : kBTypes[b_mb_type(mb)];
  std::ranges::copy(type.bins, bins.next());
  *bins.next() = Bin(ctx::kMbTypeB + increment, mb.type() != MbType::kDirect);
  bins.keep(type.count);
  if (mb.is_intra()) put_intra_suffix(mb, ctx::kIntraTypeB, bins);
}

// Table 9-38: 0 for direct, 100 for list 0, 101 for list 1 and 11000 for both.
void put_b_sub_type(int lists, BinQueue& bins) {
  const bool both = lists == 3;
  bins.put(ctx::kSubMbTypeB, lists != 0);
  bins.put_if(lists != 0, Bin(ctx::kSubMbTypeB + 1, both));
  bins.put_if(both, Bin(ctx::kSubMbTypeB + 2, false));
  bins.put_if(both, Bin(ctx::kSubMbTypeB + 3, false));
  bins.put_if(lists != 0, Bin(ctx::kSubMbTypeB + 3, lists == 2));
}

constexpr int kLargeMvd = 33;  // A sum of the neighbours' magnitudes from which the context no longer changes.

// UEG3 with a prefix of up to 9 bins (clause 9.3.2.3).
template <int kBase>
void put_mvd(int mvd, int neighbour_sum, BinQueue& bins) {
  constexpr int kLongestPrefix = 9;
  static constexpr auto kOnes = [] {
    std::array<Bin, kLongestPrefix - 1> ones{};
    for (int i = 0; i < kLongestPrefix - 1; ++i) ones[i] = Bin(kBase + 3 + std::min(i, 3), true);
    return ones;
  }();
  const int magnitude = std::abs(mvd);
  Bin* const prefix = bins.next();
  prefix[0] = Bin(kBase + (neighbour_sum >= 3 ? 1 : 0) + (neighbour_sum >= kLargeMvd ? 1 : 0), true);
  std::ranges::copy(kOnes, prefix + 1);
  if (magnitude >= kLongestPrefix) {
    bins.keep(kLongestPrefix);
    bins.put_escape(magnitude - kLongestPrefix, 3, mvd < 0);
    return;
  }
  prefix[magnitude] = prefix[magnitude].with_value(false).with_bypass(mvd < 0 ? 1 : 0, mvd != 0 ? 1 : 0);
  bins.keep(magnitude + 1);
}

void note_motion(const InterRecord& inter, CabacNeighbour& own) {
  for (int list = 0; list < 2; ++list) {
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int far = inter.ref[list][quadrant] > 0 ? 1 : 0;
      own.far_refs |= far << (4 * list + quadrant);
      for (int axis = 0; axis < 2; ++axis) {
        own.mvd[list][quadrant][axis] = std::min(std::abs(inter.mvd[list][quadrant][axis]), kLargeMvd);
      }
    }
  }
}

// The quadrant to the left of q is q ^ 1, and the one above it q ^ 2. These say in which macroblock.
const CabacNeighbour& left_of(int quadrant, CabacNeighbours near, const CabacNeighbour& own) {
  return (quadrant & 1) != 0 ? own : near.left;
}

const CabacNeighbour& above(int quadrant, CabacNeighbours near, const CabacNeighbour& own) {
  return (quadrant & 2) != 0 ? own : near.top;
}

void put_refs(const Macroblock& mb, int list, CabacNeighbours near, const CabacNeighbour& own, BinQueue& bins) {
  for_each_partition(mb.type(), [&](int quadrant) {
    if (mb.inter().ref[list][quadrant] < 0) return;
    const int left = left_of(quadrant, near, own).far_refs >> (4 * list + (quadrant ^ 1)) & 1;
    const int top = above(quadrant, near, own).far_refs >> (4 * list + (quadrant ^ 2)) & 1;
    bins.put_unary(mb.inter().ref[list][quadrant], ctx::kRefIdx + left + 2 * top, ctx::kRefIdx + 4, ctx::kRefIdx + 5);
  });
}

void put_mvds(const Macroblock& mb, int list, CabacNeighbours near, const CabacNeighbour& own, BinQueue& bins) {
  for_each_partition(mb.type(), [&](int quadrant) {
    if (mb.inter().ref[list][quadrant] < 0) return;
    const uint8_t* left = left_of(quadrant, near, own).mvd[list][quadrant ^ 1];
    const uint8_t* top = above(quadrant, near, own).mvd[list][quadrant ^ 2];
    put_mvd<ctx::kMvdX>(mb.inter().mvd[list][quadrant][0], left[0] + top[0], bins);
    put_mvd<ctx::kMvdY>(mb.inter().mvd[list][quadrant][1], left[1] + top[1], bins);
  });
}

}  // namespace

void binarise_mb_type(SliceType slice, const Macroblock& mb, CabacNeighbours near, BinQueue& bins) {
  const int increment = near.left.unusual_type + near.top.unusual_type;
  if (slice == SliceType::kP) {
    put_p_type(mb, bins);
  } else if (slice == SliceType::kB) {
    put_b_type(mb, increment, bins);
  } else {
    constexpr int kBase = ctx::kMbTypeI;
    put_intra_type(mb, kBase + increment, {kBase + 3, {kBase + 4, kBase + 5}, {kBase + 6, kBase + 7}}, bins);
  }
}

void binarise_intra_modes(const Macroblock& mb, CabacNeighbours near, BinQueue& bins) {
  if (mb.is_intra_nxn()) {
    const int step = mb.type() == MbType::kIntra8x8 ? 4 : 1;
    for (int block = 0; block < 16; block += step) {
      const int8_t mode = mb.intra().coded_mode[block];
      bins.put(ctx::kModePredicted, mode < 0);
      for (int bit = 0; bit < 3; ++bit) bins.next()[bit] = Bin(ctx::kRemainingMode, (mode >> bit & 1) != 0);
      bins.keep(mode < 0 ? 0 : 3);
    }
  }
  const int mode = mb.head().chroma_mode;
  bins.put(ctx::kChromaMode + near.left.chroma_not_dc + near.top.chroma_not_dc, mode > 0);
  bins.put_if(mode > 0, Bin(ctx::kChromaMode + 3, mode > 1));
  bins.put_if(mode > 1, Bin(ctx::kChromaMode + 3, mode > 2));
}

void binarise_motion(const SliceDataParams& params, const Macroblock& mb, CabacNeighbours near, CabacNeighbour& own,
                     BinQueue& bins) {
  const int lists = params.type == SliceType::kB ? 2 : 1;
  note_motion(mb.inter(), own);
  if (mb.type() == MbType::kInter8x8) {
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      if (params.type == SliceType::kB) {
        put_b_sub_type(lists_used(mb.inter(), quadrant), bins);
      } else {
        bins.put(ctx::kSubMbTypeP, true);
      }
    }
  }
  for (int list = 0; list < lists; ++list) {
    if (params.ref_count[list] > 1) put_refs(mb, list, near, own, bins);
  }
  for (int list = 0; list < lists; ++list) put_mvds(mb, list, near, own, bins);
}

}  // namespace warpenc::h264
