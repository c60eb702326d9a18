// Binarisation of residual() for CABAC (clauses 7.3.5.3 and 9.3.3.1.3).
#pragma once

#include "cuda/kernels/h264/cabac/bins.h"
#include "cuda/kernels/h264/cabac/neighbour.h"

namespace warpenc::h264 {

// The contexts of one ctxBlockCat (table 9-40).
struct BlockKind {
  int size;
  int coded_block;
  int level;
  Bin significant[64 + kBinRun];  // By scan position, with the value 0.
  int16_t last[64];
};

constexpr BlockKind block_kind(int size, int coded_block_offset, int map_offset, int level_offset) {
  BlockKind kind{size, ctx::kCodedBlock + coded_block_offset, ctx::kLevel + level_offset, {}, {}};
  for (int i = 0; i < size - 1; ++i) {
    kind.significant[i] = {ctx::kSignificant + map_offset + i, false};
    kind.last[i] = static_cast<int16_t>(ctx::kLast + map_offset + i);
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
    kind.last[i] = static_cast<int16_t>(ctx::kLast8x8 + kLast[i]);
  }
  return kind;
}

enum BlockCategory : int { kLumaDcBlock, kLumaAcBlock, kLuma4x4Block, kChromaDcBlock, kChromaAcBlock, kLuma8x8Block };
WARPENC_TABLE BlockKind kBlockKinds[] = {block_kind(16, 0, 0, 0),    block_kind(15, 4, 15, 10),
                                         block_kind(16, 8, 29, 20),  block_kind(4, 12, 44, 30),
                                         block_kind(15, 16, 47, 39), block_kind_8x8()};

// coeff_abs_level_minus1 and coeff_sign_flag
WARPENC_FN void put_level(int level, int first_context, int rest_context, auto& bins) {
  constexpr int kLongestPrefix = 14;
  const int size = magnitude(level);
  bins.put_if(size > 1, {first_context, true});
  bins.put_copies({rest_context, true}, clamp(size - 2, 0, kLongestPrefix - 1));
  if (size > kLongestPrefix) [[unlikely]] {
    return put_escape(size - 1 - kLongestPrefix, 0, level < 0, bins);
  }
  bins.put(Bin::end_of(first_context + (size > 1) * (rest_context - first_context), level));
  bins.count_further(1);
}

// The significance map takes a step for each level, not for each position: the zeros before a level are copied whole.
WARPENC_FN void put_block(const BlockKind& kind, uint64_t positions, LevelReader& reader, auto& bins) {
  const int final_position = kind.size - 1;  // It has no flags.
  int16_t levels[64];
  int count = 0;
  WARPENC_NO_UNROLL
  for (int next = 0; positions != 0; ++count) {
    const int position = lowest_of_64(positions);
    positions &= positions - 1;
    levels[count] = static_cast<int16_t>(reader.next_level());
    bins.put_run(kind.significant + next, position - next);
    bins.put_if(position < final_position, {kind.significant[position].context(), true});
    bins.put_if(position < final_position, {kind.last[position], positions == 0});
    next = position + 1;
  }
  // A level's contexts depend on how many levels of 1, and of more, the block has had (clause 9.3.3.1.3).
  const int base = kind.level;
  WARPENC_NO_UNROLL
  for (int ones = 0, larger = 0; count-- > 0;) {
    put_level(levels[count], base + (larger == 0) * lesser(1 + ones, 4), base + 5 + lesser(larger, 4), bins);
    larger += magnitude(levels[count]) > 1;
    ++ones;
  }
}

// Outside the slice, blocks count as coded for an intra macroblock (clause 9.3.3.1.1.9).
WARPENC_FN uint32_t coded_blocks_seen(const CabacNeighbour& neighbour, const Macroblock& mb) {
  return neighbour.outside && mb.is_intra() ? ~0U : neighbour.coded_blocks;
}

// These two move each block's flag to the bit of the block on its right, or below it. From its lowest bit, a luma
// block's index holds x, y, x and y; a chroma AC block's holds x and y. DC blocks border on their own kind.
constexpr uint32_t flags_to_the_left(uint32_t own, uint32_t left) {
  return (own << 1 & 0xaa'aaaa) | (own << 3 & 0x5050) | (left >> 5 & 0x0505) | (left >> 1 & 0x55'0000) |
         (left & ~bits_below(kChromaDcGroup));
}

constexpr uint32_t flags_above(uint32_t own, uint32_t top) {
  return (own << 2 & 0xcc'cccc) | (own << 6 & 0x3300) | (top >> 10 & 0x0033) | (top >> 2 & 0x33'0000) |
         (top & ~bits_below(kChromaDcGroup));
}

// The turns that send a coded_block_flag.
WARPENC_FN uint32_t flagged_turns(const Macroblock& mb) {
  const uint32_t cbp = mb.head().transform_8x8 != 0 ? 0 : mb.luma_cbp();
  const uint32_t luma = 15 * ((cbp & 1) | (cbp & 2) << 3 | (cbp & 4) << 6 | (cbp & 8) << 9);
  return (mb.type() == MbType::kIntra16x16) | luma << kLumaTurn | (mb.chroma_cbp() > 0) * (3U << kChromaDcTurn) |
         (mb.chroma_cbp() > 1) * (0xFFU << kChromaAcTurn);
}

// Each round takes the flags up to a coded block, and the block. So lanes meet at their blocks, whichever those are.
WARPENC_FN void put_residual(const Macroblock& mb, CabacNeighbours near, auto& bins) {
  const bool is_8x8 = mb.head().transform_8x8 != 0;
  const int luma = is_8x8 ? kLuma8x8Block : mb.type() == MbType::kIntra16x16 ? kLumaAcBlock : kLuma4x4Block;
  const auto kind_at = [&](int turn) -> const BlockKind& {
    const int of_luma = (turn >= kLumaTurn) * luma;
    return kBlockKinds[turn < kChromaDcTurn ? of_luma : kChromaDcBlock + (turn >= kChromaAcTurn)];
  };
  const uint32_t own = near.own.coded_blocks;
  const uint32_t left = by_turn(flags_to_the_left(own, coded_blocks_seen(near.left, mb)));
  const uint32_t above = by_turn(flags_above(own, coded_blocks_seen(near.top, mb)));
  uint32_t flagged = flagged_turns(mb);
  LevelReader reader(mb);
  WARPENC_NO_UNROLL
  for (uint32_t coded = by_turn(mb.head().coded_groups);;) {
    WARPENC_NO_UNROLL
    for (uint32_t due = flagged & (coded ^ (coded - 1)); due != 0; due &= due - 1) {
      const int turn = lowest_bit(due);
      bins.put({kind_at(turn).coded_block + has_bit(left, turn) + 2 * has_bit(above, turn), has_bit(coded, turn)});
    }
    if (coded == 0) return;
    flagged &= ~(coded ^ (coded - 1));
    const int turn = lowest_bit(coded);
    const BlockKind& kind = kind_at(turn);
    const bool has_parts = kind.size == 64;
    const int first = turn - has_parts * ((turn - kLumaTurn) & 3);
    const uint32_t parts = coded >> first & (has_parts ? 15 : 1);
    coded ^= parts << first;
    put_block(kind, reader.next_positions(parts) >> (kind.size == 15), reader, bins);
  }
}

}  // namespace warpenc::h264
