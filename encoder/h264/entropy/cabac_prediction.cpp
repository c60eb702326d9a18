#include "encoder/h264/entropy/cabac_prediction.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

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
  prefix[magnitude].symbol = static_cast<Symbol>((mvd != 0 ? 2 : 0) + (mvd < 0 ? 1 : 0));
  bins.count_signs(mvd != 0 ? 1 : 0);
  bins.keep(magnitude + 1);
}

// Bit 4 * list + quadrant: ref_idx is at least `least`, which is 0 or 1.
unsigned refs_from(const InterRecord& inter, int least) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
  uint64_t refs = 0;
  std::memcpy(&refs, inter.ref, sizeof(refs));
  const uint64_t enough = ((refs | kEachByte << 7) - kEachByte * least) & ~refs;  // In each byte's top bit.
  return (enough >> 7 & kEachByte) * 0x0102'0408'1020'4080 >> 56;
}

// One flat loop, not unrolled, over copies that nothing can alias: that compiles to a few vector instructions.
void note_mvds(const InterRecord& inter, CabacNeighbour& own) {
  int16_t mvds[16];
  uint8_t magnitudes[16];
  std::memcpy(mvds, inter.mvd, sizeof(mvds));
#pragma GCC unroll 1
  for (int i = 0; i < 16; ++i) {
    const int16_t mvd = std::clamp<int16_t>(mvds[i], -kLargeMvd, kLargeMvd);
    magnitudes[i] = static_cast<uint8_t>(std::max(mvd, static_cast<int16_t>(-mvd)));
  }
  std::memcpy(own.mvd, magnitudes, sizeof(magnitudes));
}

// The quadrant to the left of q is q ^ 1, and the one above it q ^ 2. Bits 0 and 1 of q say in which macroblock.
//
// `sent` has bit 4 * list + quadrant for the first quadrant of each partition that uses the list, which is the stream's
// order. One loop over its bits leaves the processor one branch to guess, where lists and partitions would be several.
void put_refs(const InterRecord& inter, unsigned sent, CabacNeighbours near, const CabacNeighbour& own,
              BinQueue& bins) {
  const int left = (own.far_refs << 1 & 0xaa) | (near.left.far_refs >> 1 & 0x55);
  const int top = (own.far_refs << 2 & 0xcc) | (near.top.far_refs >> 2 & 0x33);
  for (; sent != 0; sent &= sent - 1) {
    const int at = std::countr_zero(sent);
    const int increment = (left >> at & 1) + 2 * (top >> at & 1);
    bins.put_unary(inter.ref[at >> 2][at & 3], ctx::kRefIdx + increment, ctx::kRefIdx + 4, ctx::kRefIdx + 5);
  }
}

void put_mvds(const InterRecord& inter, unsigned sent, CabacNeighbours near, const CabacNeighbour& own,
              BinQueue& bins) {
  const CabacNeighbour* const lefts[] = {&near.left, &own};
  const CabacNeighbour* const tops[] = {&near.top, &own};
  for (; sent != 0; sent &= sent - 1) {
    const int list = std::countr_zero(sent) >> 2;
    const int quadrant = std::countr_zero(sent) & 3;
    const uint8_t* left = lefts[quadrant & 1]->mvd[list][quadrant ^ 1];
    const uint8_t* top = tops[quadrant >> 1]->mvd[list][quadrant ^ 2];
    put_mvd<ctx::kMvdX>(inter.mvd[list][quadrant][0], left[0] + top[0], bins);
    put_mvd<ctx::kMvdY>(inter.mvd[list][quadrant][1], left[1] + top[1], bins);
  }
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
  note_mvds(mb.inter(), own);
  own.far_refs = static_cast<uint8_t>(refs_from(mb.inter(), 1));
  if (mb.type() == MbType::kInter8x8) {
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      if (params.type == SliceType::kB) {
        put_b_sub_type(lists_used(mb.inter(), quadrant), bins);
      } else {
        bins.put(ctx::kSubMbTypeP, true);
      }
    }
  }
  const unsigned in_each_list = params.type == SliceType::kB ? 0x11 : 0x01;
  const unsigned sent = refs_from(mb.inter(), 0) & first_quadrants(mb.type()) * in_each_list;
  const unsigned with_choice = (params.ref_count[0] > 1 ? 0x0f : 0) | (params.ref_count[1] > 1 ? 0xf0 : 0);
  put_refs(mb.inter(), sent & with_choice, near, own, bins);
  put_mvds(mb.inter(), sent, near, own, bins);
}

}  // namespace warpenc::h264
