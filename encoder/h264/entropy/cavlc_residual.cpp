#include "encoder/h264/entropy/cavlc_residual.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "encoder/h264/entropy/cavlc_tables.h"

namespace warpenc::h264 {
namespace {

// The levels of one block that are not zero.
struct BlockLevels {
  uint32_t positions = 0;  // Bit i: the level at scan position i is not zero.
  int count = 0;
  int16_t values[16];  // From the lowest position.
};

void put(CodeWord word, BitWriter& out) { out.put_bits(word.bits, word.length); }

// level_prefix and level_suffix: clause 9.2.2.1, read backwards.
void put_level_code(int code, int suffix_length, BitWriter& out) {
  const auto put_parts = [&out](int prefix, int suffix, int length) {
    out.put_bits(static_cast<uint32_t>(1 << length | suffix), prefix + 1 + length);
  };
  const int first_escape = 15 << std::max(suffix_length, 1);
  if (code >= first_escape) {
    put_parts(15, code - first_escape, 12);
  } else if (suffix_length == 0 && code >= 14) {
    put_parts(14, code - 14, 4);
  } else {
    put_parts(code >> suffix_length, code & ((1 << suffix_length) - 1), suffix_length);
  }
}

// coeff_token and the levels, from the last one back.
void put_levels(std::span<const int16_t> values, int token_table, BitWriter& out) {
  const auto total = static_cast<int>(values.size());
  int ones = 0;
  uint32_t signs = 0;
  for (; ones < std::min(total, 3) && std::abs(values[total - 1 - ones]) == 1; ++ones) {
    signs = 2 * signs + (values[total - 1 - ones] < 0 ? 1 : 0);
  }
  const CodeWord token = kCoeffToken[token_table][total][ones];
  out.put_bits(uint32_t{token.bits} << ones | signs, token.length + ones);

  int suffix_length = total > 10 && ones < 3 ? 1 : 0;
  int smallest = ones < 3 ? 2 : 1;  // Had the next level been 1, it would have been a trailing one.
  for (int i = total - 1 - ones; i >= 0; --i) {
    const int magnitude = std::abs(values[i]);
    put_level_code(2 * (magnitude - smallest) + (values[i] < 0 ? 1 : 0), suffix_length, out);
    smallest = 1;
    suffix_length = std::max(suffix_length, 1);
    suffix_length += magnitude > 3 << (suffix_length - 1) && suffix_length < 6 ? 1 : 0;
  }
}

// total_zeros and run_before
void put_runs(const BlockLevels& levels, int size, BitWriter& out) {
  const int total = levels.count;
  int position = highest_bit(levels.positions);
  int zeros = position + 1 - total;
  put((size == 4 ? kChromaDcTotalZeros : kTotalZeros)[total - 1][zeros], out);
  for (uint32_t rest = levels.positions ^ 1U << position; rest != 0 && zeros > 0;) {
    const int run = position - 1 - highest_bit(rest);
    put(kRunBefore[std::min(zeros, 7) - 1][run], out);
    zeros -= run;
    position -= run + 1;
    rest ^= 1U << position;
  }
}

void put_block(const BlockLevels& levels, int size, int token_table, BitWriter& out) {
  if (levels.positions == 0) {
    put(kCoeffToken[token_table][0][0], out);
    return;
  }
  put_levels({levels.values, levels.values + levels.count}, token_table, out);
  if (levels.count < size) put_runs(levels, size, out);
}

// Clause 9.2.1: nC is the mean of the neighbours that exist.
int token_table_between(int left, int top) {
  constexpr uint8_t kTables[17] = {0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3};
  const int sum = left + top;
  return kTables[sum < kOutsideCount ? (sum + 1) / 2 : sum % kOutsideCount];
}

class ResidualWriter {
 public:
  ResidualWriter(const Macroblock& mb, EdgeCounts& left, EdgeCounts& top, BitWriter& out)
      : coded_groups_(mb.head().coded_groups), reader_(mb), left_(left.blocks), top_(top.blocks), out_(out) {}

  // It takes its table as the first luma block does, but no neighbour counts its levels.
  void put_luma_dc() { put_block(read(kLumaDcGroup), 16, token_table_between(left_[0], top_[0]), out_); }

  void put_4x4_blocks(int quadrant, bool dc_apart) {
    for (int part = 0; part < 4; ++part) {
      put_luma(read(4 * quadrant + part, dc_apart), dc_apart ? 15 : 16, quadrant, part);
    }
  }

  // An 8x8 block's levels are dealt in turn to four 4x4 blocks, which count as such for their neighbours.
  void put_8x8_block(int quadrant) {
    BlockLevels parts[4];
    for (uint64_t rest = reader_.next_positions(coded_groups_ >> 4 * quadrant & 15); rest != 0; rest &= rest - 1) {
      BlockLevels& part = parts[lowest_of_64(rest) % 4];
      part.positions |= 1U << lowest_of_64(rest) / 4;
      part.values[part.count++] = static_cast<int16_t>(reader_.next_level());
    }
    for (int part = 0; part < 4; ++part) put_luma(parts[part], 16, quadrant, part);
  }

  void pass_quadrant(int quadrant) {
    std::fill_n(left_ + (quadrant & 2), 2, 0);
    std::fill_n(top_ + (quadrant << 1 & 2), 2, 0);
  }

  void put_chroma_dc() {
    for (int plane = 0; plane < 2; ++plane) put_block(read(kChromaDcGroup + plane), 4, kChromaDcTokens, out_);
  }

  void put_chroma_ac() {
    for (int block = 0; block < 8; ++block) {
      const int plane_start = kChromaStart + 2 * (block >> 2);
      const BlockLevels levels = read(kChromaAcGroup + block, true);
      put_counted(levels, 15, plane_start + (block & 1), plane_start + (block >> 1 & 1));
    }
  }

  void pass_chroma_ac() {
    std::fill_n(left_ + kChromaStart, 4, 0);
    std::fill_n(top_ + kChromaStart, 4, 0);
  }

 private:
  static constexpr int kChromaStart = 4;  // In EdgeCounts.

  // Each group is read once, in the order of the stream.
  BlockLevels read(int group, bool dc_apart = false) {
    BlockLevels levels;
    levels.positions = static_cast<uint32_t>(reader_.next_positions(has_bit(coded_groups_, group))) >> dc_apart;
    for (uint32_t rest = levels.positions; rest != 0; rest &= rest - 1)
      levels.values[levels.count++] = static_cast<int16_t>(reader_.next_level());
    return levels;
  }

  void put_luma(const BlockLevels& levels, int size, int quadrant, int part) {
    put_counted(levels, size, (quadrant << 1 & 2) + (part & 1), (quadrant & 2) + (part >> 1));
  }

  // Blocks come from left to right and from top to bottom, so the latest of a row or column is the neighbour.
  void put_counted(const BlockLevels& levels, int size, int column, int row) {
    put_block(levels, size, token_table_between(left_[row], top_[column]), out_);
    left_[row] = top_[column] = static_cast<uint8_t>(levels.count);
  }

  uint32_t coded_groups_;
  LevelReader reader_;
  uint8_t* left_;
  uint8_t* top_;
  BitWriter& out_;
};

}  // namespace

void write_cavlc_residual(const Macroblock& mb, EdgeCounts& left, EdgeCounts& top, BitWriter& out) {
  ResidualWriter blocks(mb, left, top, out);
  const bool dc_apart = mb.type() == MbType::kIntra16x16;
  if (dc_apart) blocks.put_luma_dc();
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    if ((mb.luma_cbp() >> quadrant & 1) == 0) {
      blocks.pass_quadrant(quadrant);
    } else if (mb.head().transform_8x8 != 0) {
      blocks.put_8x8_block(quadrant);
    } else {
      blocks.put_4x4_blocks(quadrant, dc_apart);
    }
  }
  if (mb.chroma_cbp() > 0) blocks.put_chroma_dc();
  if (mb.chroma_cbp() > 1) {
    blocks.put_chroma_ac();
  } else {
    blocks.pass_chroma_ac();
  }
}

}  // namespace warpenc::h264
