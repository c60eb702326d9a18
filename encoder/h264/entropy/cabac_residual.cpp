#include "encoder/h264/entropy/cabac_residual.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace warpenc::h264 {
namespace {

constexpr int kRun = BinQueue::kSlack;  // How many flags of a significance map are stored at once.

// The contexts of one ctxBlockCat (table 9-40).
struct BlockKind {
  int size;
  int coded_block;
  int level;
  Bin significant[64 + kRun];  // By scan position, with the value 0.
  Bin last[64];
};

constexpr BlockKind block_kind(int size, int coded_block_offset, int map_offset, int level_offset) {
  BlockKind kind{size, ctx::kCodedBlock + coded_block_offset, ctx::kLevel + level_offset, {}, {}};
  for (int i = 0; i < size - 1; ++i) {
    kind.significant[i] = {ctx::kSignificant + map_offset + i, false};
    kind.last[i] = {ctx::kLast + map_offset + i, false};
  }
  return kind;
}

// Positions of an 8x8 block share contexts (table 9-43).
constexpr BlockKind block_kind_8x8() {
  constexpr uint8_t kSignificant[63] = {0,  1,  2, 3, 4, 5,  5,  4,  4,  3, 3, 4,  4,  4,  5,  5,  4,  4,  4,  4,  3,
                                        3,  6,  7, 7, 7, 8,  9,  10, 9,  8, 7, 7,  6,  11, 12, 13, 11, 6,  7,  8,  9,
                                        14, 10, 9, 8, 6, 11, 12, 13, 11, 6, 9, 14, 10, 9,  11, 12, 13, 11, 14, 10, 12};
  constexpr uint8_t kLast[63] = {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2,
                                 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4,
                                 4, 4, 4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8};
  BlockKind kind{64, 0, ctx::kLevel8x8, {}, {}};
  for (int i = 0; i < 63; ++i) {
    kind.significant[i] = {ctx::kSignificant8x8 + kSignificant[i], false};
    kind.last[i] = {ctx::kLast8x8 + kLast[i], false};
  }
  return kind;
}

constexpr BlockKind kLumaDc = block_kind(16, 0, 0, 0);
constexpr BlockKind kLumaAc = block_kind(15, 4, 15, 10);
constexpr BlockKind kLuma4x4 = block_kind(16, 8, 29, 20);
constexpr BlockKind kChromaDc = block_kind(4, 12, 44, 30);
constexpr BlockKind kChromaAc = block_kind(15, 16, 47, 39);
constexpr BlockKind kLuma8x8 = block_kind_8x8();

// A step for each level, not for each position: the zeros before a level are copied whole.
void put_significance_map(const BlockKind& kind, uint64_t positions, BinQueue& bins) {
  Bin* const start = bins.next();
  Bin* map = start;  // The flag of position i goes to map[i].
  int next = 0;
  for (; positions != 0; positions &= positions - 1, ++map) {
    const int position = std::countr_zero(positions);
    do {
      std::memcpy(map + next, kind.significant + next, kRun * sizeof(Bin));
      next += kRun;
    } while (next < position);
    map[position] = Bin(kind.significant[position].context, true);
    map[position + 1] = kind.last[position];
    next = position + 1;
  }
  map[next - 1].symbol = Symbol::kOne;
  const int implied = next == kind.size ? 2 : 0;  // The final position has no flags.
  bins.keep(static_cast<int>(map + next - start) - implied);
}

// A level's contexts depend on how many levels of 1, and of more, the block has had (clause 9.3.3.1.3).
struct LevelHistory {
  uint8_t first_context;
  uint8_t rest_context;
  uint8_t next[2];  // After a level of 1, and after a larger one.
};
constexpr LevelHistory kHistories[] = {
    {1, 5, {1, 4}}, {2, 5, {2, 4}}, {3, 5, {3, 4}}, {4, 5, {3, 4}},  // 0 to 3 ones, and nothing larger
    {0, 6, {4, 5}}, {0, 7, {5, 6}}, {0, 8, {6, 7}}, {0, 9, {7, 7}},  // 1 to 4 larger ones
};

// coeff_abs_level_minus1 and coeff_sign_flag
void put_level(int level, int first_context, int rest_context, BinQueue& bins) {
  constexpr int kSmall = 4;
  constexpr int kLongestPrefix = 14;
  const int magnitude = std::abs(level);
  Bin* const prefix = bins.next();
  std::fill_n(prefix, kSmall, Bin(rest_context, true));
  if (magnitude > kSmall) [[unlikely]] {
    std::fill_n(prefix, kLongestPrefix, Bin(rest_context, true));
  }
  prefix[0] = Bin(first_context, true);
  if (magnitude > kLongestPrefix) [[unlikely]] {
    bins.keep(kLongestPrefix);
    bins.put_escape(magnitude - 1 - kLongestPrefix, 0, level < 0);
    bins.count_signs(-1);
    return;
  }
  prefix[magnitude - 1].symbol = zero_then_sign_of(level);
  bins.keep(magnitude);
}

void put_block(const BlockKind& kind, BlockLevels levels, BinQueue& bins) {
  put_significance_map(kind, levels.positions, bins);
  bins.count_signs(static_cast<int>(levels.values.size()));
  const LevelHistory* history = kHistories;
  for (size_t i = levels.values.size(); i-- > 0;) {
    const int level = levels.values[i];
    put_level(level, kind.level + history->first_context, kind.level + history->rest_context, bins);
    history = &kHistories[history->next[std::abs(level) > 1 ? 1 : 0]];
  }
}

// An 8x8 block has no coded_block_flag. Its neighbours see its bit of the coded block pattern.
uint32_t coded_blocks(const Macroblock& mb) {
  const uint32_t groups = mb.head().coded_groups;
  const uint32_t quadrants = (groups | groups >> 1 | groups >> 2 | groups >> 3) & 0x1111;
  return mb.head().transform_8x8 != 0 ? groups | quadrants * 15 : groups;
}

// Outside the slice, blocks count as coded for an intra macroblock (clause 9.3.3.1.1.9).
uint32_t coded_blocks_seen(const CabacNeighbour& neighbour, const Macroblock& mb) {
  return neighbour.outside && mb.is_intra() ? ~0U : neighbour.coded_blocks;
}

// These two move each block's flag to the bit of the block on its right, or below it. From its lowest bit, a luma
// block's index holds x, y, x and y; a chroma AC block's holds x and y. DC blocks border on their own kind.
constexpr uint32_t kDcGroups = 7U << kChromaDcGroup;

uint32_t flags_to_the_left(uint32_t own, uint32_t left) {
  return (own << 1 & 0xaa'aaaa) | (own << 3 & 0x5050) | (left >> 5 & 0x0505) | (left >> 1 & 0x55'0000) |
         (left & kDcGroups);
}

uint32_t flags_above(uint32_t own, uint32_t top) {
  return (own << 2 & 0xcc'cccc) | (own << 6 & 0x3300) | (top >> 10 & 0x0033) | (top >> 2 & 0x33'0000) |
         (top & kDcGroups);
}

class ResidualBinariser {
 public:
  ResidualBinariser(const Macroblock& mb, uint32_t coded, CabacNeighbours near, BinQueue& bins)
      : groups_(mb),
        left_(flags_to_the_left(coded, coded_blocks_seen(near.left, mb))),
        above_(flags_above(coded, coded_blocks_seen(near.top, mb))),
        bins_(bins) {}

  // Stores every coded_block_flag up to the next coded block on trial, so as not to branch on each.
  template <int kCount>
  void put_groups(const BlockKind& kind, int first) {
    Bin flags[2 * kCount] = {};
    for (int i = 0; i < kCount; ++i) {
      const auto increment = static_cast<int>((left_ >> (first + i) & 1) + 2 * (above_ >> (first + i) & 1));
      flags[i] = Bin(kind.coded_block + increment, groups_.coded(first + i));
    }
    int next = 0;
    for (uint32_t rest = groups_.coded_among(first, kCount); rest != 0; rest &= rest - 1) {
      const int block = std::countr_zero(rest);
      for (int i = 0; i < kCount; ++i) bins_.next()[i] = flags[next + i];
      bins_.keep(block + 1 - next);
      next = block + 1;
      const BlockLevels levels = groups_.block(first + block);
      put_block(kind, kind.size == 15 ? levels.without_dc() : levels, bins_);
    }
    for (int i = 0; i < kCount; ++i) bins_.next()[i] = flags[next + i];
    bins_.keep(kCount - next);
  }

  void put_8x8(int quadrant) { put_block(kLuma8x8, groups_.block_8x8(quadrant), bins_); }

 private:
  LevelGroups groups_;
  uint32_t left_;
  uint32_t above_;
  BinQueue& bins_;
};

}  // namespace

uint32_t binarise_residual(const Macroblock& mb, CabacNeighbours near, BinQueue& bins) {
  const uint32_t coded = coded_blocks(mb);
  ResidualBinariser blocks(mb, coded, near, bins);
  const bool dc_apart = mb.type() == MbType::kIntra16x16;
  if (dc_apart) blocks.put_groups<1>(kLumaDc, kLumaDcGroup);
  for (auto rest = static_cast<unsigned>(mb.luma_cbp()); rest != 0; rest &= rest - 1) {
    const int quadrant = std::countr_zero(rest);
    if (mb.head().transform_8x8 != 0) {
      blocks.put_8x8(quadrant);
    } else {
      blocks.put_groups<4>(dc_apart ? kLumaAc : kLuma4x4, 4 * quadrant);
    }
  }
  if (mb.chroma_cbp() > 0) blocks.put_groups<2>(kChromaDc, kChromaDcGroup);
  if (mb.chroma_cbp() > 1) blocks.put_groups<8>(kChromaAc, kChromaAcGroup);
  return coded;
}

}  // namespace warpenc::h264
