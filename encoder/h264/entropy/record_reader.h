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
  [[nodiscard]] std::span<const uint8_t> pcm_samples() const { return {body(), kPcmBytes}; }

  [[nodiscard]] const int16_t* level_data() const {
    const size_t prediction = has_motion() ? sizeof(InterRecord) : is_intra_nxn() ? sizeof(IntraRecord) : 0;
    return reinterpret_cast<const int16_t*>(body() + prediction);
  }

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
    const int16_t* next = mb.level_data();
    for (uint32_t rest = coded_; rest != 0; rest &= rest - 1) {
      const int group = std::countr_zero(rest);
      const auto positions = static_cast<uint16_t>(*next);
      starts_[group] = next;
      counts_[group] = kOnes[positions & 255] + kOnes[positions >> 8];
      next += 1 + counts_[group];
    }
  }

  [[nodiscard]] bool coded(int group) const { return (coded_ >> group & 1) != 0; }
  [[nodiscard]] uint32_t coded_among(int first, int count) const { return coded_ >> first & ((1U << count) - 1); }

  [[nodiscard]] BlockLevels block(int group) const {
    if (!coded(group)) return {};
    return {static_cast<uint16_t>(*starts_[group]), {starts_[group] + 1, counts_[group]}};
  }

  // Joins the four groups of an 8x8 block; the result points into `storage`.
  [[nodiscard]] BlockLevels block_8x8(int quadrant, std::array<int16_t, 64>& storage) const {
    uint64_t positions = 0;
    size_t count = 0;
    for (uint32_t rest = coded_ >> (4 * quadrant) & 15; rest != 0; rest &= rest - 1) {
      const int part = std::countr_zero(rest);
      const BlockLevels levels = block(4 * quadrant + part);
      if (positions == 0 && (rest & (rest - 1)) == 0) return {levels.positions << (16 * part), levels.values};
      positions |= levels.positions << (16 * part);
      for (const int16_t value : levels.values) storage[count++] = value;
    }
    return {positions, {storage.data(), count}};
  }

 private:
  // Baseline x86-64 has no instruction for std::popcount, and the call that stands in for it is slower than this.
  static constexpr auto kOnes = [] {
    std::array<uint8_t, 256> ones{};
    for (unsigned byte = 0; byte < ones.size(); ++byte) ones[byte] = static_cast<uint8_t>(std::popcount(byte));
    return ones;
  }();

  uint32_t coded_;
  const int16_t* starts_[kLevelGroups];
  uint8_t counts_[kLevelGroups];
};

}  // namespace warpenc::h264
