// Reads the buffer that record.h lays out, on the host or in one lane of a kernel.
#pragma once

#include "cuda/kernels/core/portable.h"
#include "cuda/kernels/h264/record.h"

namespace warpenc::h264 {

class Macroblock {
 public:
  WARPENC_FN explicit Macroblock(const uint8_t* record) : head_(load<MbRecord>(record)), record_(record) {}

  [[nodiscard]] constexpr const MbRecord& head() const { return head_; }
  [[nodiscard]] constexpr MbType type() const { return head_.type; }
  [[nodiscard]] constexpr bool is_intra() const { return type() <= MbType::kPcm; }
  [[nodiscard]] constexpr bool is_intra_nxn() const { return type() <= MbType::kIntra8x8; }
  [[nodiscard]] constexpr bool has_motion() const { return type() >= MbType::kInter16x16; }
  [[nodiscard]] constexpr int luma_cbp() const { return head_.cbp & 15; }
  [[nodiscard]] constexpr int chroma_cbp() const { return head_.cbp >> 4; }

  // Whether mb_qp_delta and residual() are sent. Not for I_PCM.
  [[nodiscard]] constexpr bool has_residual() const { return head_.cbp != 0 || type() == MbType::kIntra16x16; }

  [[nodiscard]] constexpr const uint8_t* body() const { return record_ + sizeof(MbRecord); }
  [[nodiscard]] WARPENC_FN const InterRecord& inter() const { return *reinterpret_cast<const InterRecord*>(body()); }
  [[nodiscard]] WARPENC_FN const IntraRecord& intra() const { return *reinterpret_cast<const IntraRecord*>(body()); }
  [[nodiscard]] constexpr const uint8_t* level_data() const { return record_ + bytes_before_levels(type()); }

 private:
  MbRecord head_;
  const uint8_t* record_;
};

// A picture's macroblocks, counted from the start of one row.
class MacroblockRow {
 public:
  WARPENC_FN MacroblockRow(const uint8_t* records, int mb_width, int y)
      : records_(records), offsets_(reinterpret_cast<const uint32_t*>(records + first_record_offset(y * mb_width))) {}

  [[nodiscard]] constexpr bool skipped(int x) const { return offsets_[x] == 0; }
  [[nodiscard]] WARPENC_FN Macroblock at(int x) const { return Macroblock(records_ + offsets_[x]); }

  // For the host. Records arrive by DMA and in any order, so they are in no cache and the hardware cannot guess the
  // next.
  void prefetch(int first, int end) const {
    for (int x = first; x < end; ++x) {
      __builtin_prefetch(records_ + offsets_[x]);
      __builtin_prefetch(records_ + offsets_[x] + 64);  // Most records reach into a second cache line.
    }
  }

 private:
  const uint8_t* records_;
  const uint32_t* offsets_;
};

// Gives a macroblock's blocks in the order of the stream: the positions of one, and then each of its levels.
class LevelReader {
 public:
  WARPENC_FN explicit LevelReader(const Macroblock& mb)
      : first_(mb.level_data()),
        positions_(first_),
        groups_(count_bits(mb.head().coded_groups)),
        small_(first_ + 2 * groups_) {}

  // Bit i says that the level at scan position i is not zero. `parts` has a bit for each of the block's groups that is
  // coded, of which only an 8x8 block has more than one.
  WARPENC_FN uint64_t next_positions(uint32_t parts) {
    uint64_t positions = 0;
    WARPENC_NO_UNROLL
    for (; parts != 0; parts &= parts - 1, positions_ += 2)
      positions |= uint64_t{load<uint16_t>(positions_)} << 16 * lowest_bit(parts);
    return positions;
  }

  // From the lowest position.
  WARPENC_FN int next_level() {
    const int level = load<int8_t>(small_++);  // NOLINT(bugprone-signed-char-misuse): it is a number.
    if (level != kLargeLevel) [[likely]] {
      return level;
    }
    if (large_ == nullptr) {
      large_ = first_ + 2 * groups_;
      WARPENC_NO_UNROLL
      for (int group = 0; group < groups_; ++group) large_ += count_bits(load<uint16_t>(first_ + 2 * group));
    }
    large_ += 2;
    return static_cast<int16_t>(large_[-2] | large_[-1] << 8);
  }

 private:
  const uint8_t* first_;
  const uint8_t* positions_;
  int groups_;
  const uint8_t* small_;
  const uint8_t* large_ = nullptr;  // Found when the first is met.
};

}  // namespace warpenc::h264
