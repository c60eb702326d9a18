// Reads the buffer that record.h lays out.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cuda/kernels/h264/record.h"

namespace warpenc::h264 {

class Macroblock {
 public:
  explicit Macroblock(const uint8_t* record) : head_(*reinterpret_cast<const MbRecord*>(record)), record_(record) {}

  [[nodiscard]] const MbRecord& head() const { return head_; }
  [[nodiscard]] MbType type() const { return head_.type; }
  [[nodiscard]] bool is_intra() const { return type() <= MbType::kPcm; }
  [[nodiscard]] bool is_intra_nxn() const { return type() <= MbType::kIntra8x8; }
  [[nodiscard]] bool has_motion() const { return type() >= MbType::kInter16x16; }
  [[nodiscard]] int luma_cbp() const { return head_.cbp & 15; }
  [[nodiscard]] int chroma_cbp() const { return head_.cbp >> 4; }

  // Whether mb_qp_delta and residual() are sent. Not for I_PCM.
  [[nodiscard]] bool has_residual() const { return head_.cbp != 0 || type() == MbType::kIntra16x16; }

  [[nodiscard]] const InterRecord& inter() const { return *reinterpret_cast<const InterRecord*>(body()); }
  [[nodiscard]] const IntraRecord& intra() const { return *reinterpret_cast<const IntraRecord*>(body()); }
  [[nodiscard]] std::span<const uint8_t> pcm_samples(int depth) const { return {body(), body() + pcm_bytes(depth)}; }

  [[nodiscard]] const uint8_t* level_data() const { return record_ + bytes_before_levels(type()); }

 private:
  [[nodiscard]] const uint8_t* body() const { return record_ + sizeof(MbRecord); }

  MbRecord head_;
  const uint8_t* record_;
};

// One row of a picture's macroblocks.
class MacroblockRow {
 public:
  MacroblockRow(const uint8_t* records, int mb_width, int y)
      : records_(records),
        offsets_(reinterpret_cast<const uint32_t*>(records + sizeof(PictureRecord)) + ptrdiff_t{y} * mb_width),
        width_(mb_width) {}

  [[nodiscard]] bool skipped(int x) const { return offsets_[x] == 0; }
  [[nodiscard]] Macroblock at(int x) const { return Macroblock(records_ + offsets_[x]); }

  // Records arrive by DMA and in any order, so they are in no cache and the hardware cannot guess the next one.
  void prefetch(int x) const {
    __builtin_prefetch(records_ + offsets_[x]);
    __builtin_prefetch(records_ + offsets_[x] + 64);  // Most records reach into a second cache line.
  }

  void prefetch() const {
    for (int x = 0; x < width_; ++x) prefetch(x);
  }

 private:
  const uint8_t* records_;
  const uint32_t* offsets_;
  int width_;
};

// The levels of one transform block that are not zero.
struct BlockLevels {
  uint64_t positions = 0;           // Bit i: the level at scan position i is not zero.
  std::span<const int16_t> values;  // From the lowest position.

  // Counts positions from the first AC level.
  [[nodiscard]] BlockLevels without_dc() const { return {positions >> 1, values}; }
};

// Finds a macroblock's groups of levels, which the stream wants in another order than the record has them.
class LevelGroups {
 public:
  explicit LevelGroups(const Macroblock& mb) : coded_(mb.head().coded_groups) {
    const uint8_t* next = mb.level_data();
    int count = 0;
    for (uint32_t rest = coded_; rest != 0; rest &= rest - 1, next += sizeof(uint16_t)) {
      const auto positions = *reinterpret_cast<const uint16_t*>(next);
      const auto ones = static_cast<uint8_t>(kOnes[positions & 255] + kOnes[positions >> 8]);
      groups_[std::countr_zero(rest)] = {positions, static_cast<uint16_t>(count), ones};
      count += ones;
    }
    const uint8_t* large = next + count;
    for (int i = 0; i < count; ++i) {
      values_[i] = static_cast<int8_t>(next[i]);  // NOLINT(bugprone-signed-char-misuse): it is a number.
      if (values_[i] == kLargeLevel) [[unlikely]] {
        values_[i] = static_cast<int16_t>(large[0] | large[1] << 8);
        large += 2;
      }
    }
  }

  [[nodiscard]] bool coded(int group) const { return (coded_ >> group & 1) != 0; }
  [[nodiscard]] uint32_t coded_among(int first, int count) const { return coded_ >> first & ((1U << count) - 1); }

  [[nodiscard]] BlockLevels block(int group) const {
    if (!coded(group)) return {};
    return {groups_[group].positions, {values_ + groups_[group].first, groups_[group].count}};
  }

  // Joins the four groups of an 8x8 block.
  [[nodiscard]] BlockLevels block_8x8(int quadrant) const {
    const uint32_t parts = coded_among(4 * quadrant, 4);
    if (parts == 0) return {};
    uint64_t positions = 0;
    size_t count = 0;
    for (uint32_t rest = parts; rest != 0; rest &= rest - 1) {
      const Group& group = groups_[4 * quadrant + std::countr_zero(rest)];
      positions |= uint64_t{group.positions} << (16 * std::countr_zero(rest));
      count += group.count;
    }
    return {positions, {values_ + groups_[4 * quadrant + std::countr_zero(parts)].first, count}};
  }

 private:
  // Baseline x86-64 has no instruction for std::popcount, and the call that stands in for it is slower than this.
  static constexpr auto kOnes = [] {
    std::array<uint8_t, 256> ones{};
    for (unsigned byte = 0; byte < ones.size(); ++byte) ones[byte] = static_cast<uint8_t>(std::popcount(byte));
    return ones;
  }();

  struct Group {
    uint16_t positions;
    uint16_t first;  // Of its values.
    uint8_t count;
  };

  uint32_t coded_;
  Group groups_[kLevelGroups];
  int16_t values_[16 * kLevelGroups];
};

}  // namespace warpenc::h264
