// CABAC's arithmetic coder (clause 9.3.4).
#pragma once

#include <cstddef>
#include <cstdint>

#include "encoder/base/bit_writer.h"
#include "encoder/h264/entropy/bin_queue.h"
#include "encoder/h264/entropy/cabac_contexts.h"

namespace warpenc::h264 {

// Where the standard settles one bit at a time, this coder lets bits gather above the nine that line up with the
// range, and writes them 32 at a time. The rare carry out of them is added to the bytes already written.
//
// It is small, so that a loop can work on a copy that stays in registers.
class ArithmeticCoder {
 public:
  // `out` must be aligned.
  explicit ArithmeticCoder(BitWriter& out) : out_(&out) {}

  void encode(const BinQueue& queue, ContextStates& states);

  void encode_decision(ContextState& state, uint32_t bin) {
    decide(state, bin);
    write_if_full();
  }

  // A terminating bin of 0.
  void encode_continue() {
    range_ -= 2;
    if (range_ < 256) [[unlikely]] {
      range_ *= 2;
      low_ *= 2;
      ++held_;
      write_if_full();
    }
  }

  // A terminating bin of 1. Writes all that is held, ending in a 1 and then zeros up to a byte boundary, and leaves
  // the coder ready to start again.
  void encode_stop();

  // How many bits the stream has, held ones included.
  [[nodiscard]] size_t bit_count() const { return out_->bit_count() + static_cast<size_t>(held_); }

  // How many bins have come through a queue.
  [[nodiscard]] uint64_t queued_bins() const { return queued_bins_; }

 private:
  static constexpr int kRangeBits = 9;
  static constexpr uint32_t kFullRange = 510;

  // An entry adds at most 6 + 8 bits, so `low_` never needs more than 9 + 39 + 14 bits and a carry. The 8 or more
  // that stay behind absorb most carries.
  static constexpr int kFull = 40;

  // Each bin waits for the range of the one before, so that takes few steps, and none of them a load or a branch.
  // It also makes room in `low_` for the bypass bins that follow.
  void decide(ContextState& state, uint32_t bin, int bypass_count = 0) {
    const BinRule& rule = kBinRules[static_cast<uint32_t>(state) + bin];
    const size_t quarter = (range_ >> 6) - size_t{4};
    const uint32_t range = (range_ | rule.mask) - (rule.drops >> (range_ >> 3 & 24) & 255);
    const int shift = rule.shift[quarter] + bypass_count + 1 - static_cast<int>(range >> 8);
    low_ = (low_ + ((range_ & rule.mask) - rule.unlikely_range[quarter])) << shift;
    held_ += shift;
    range_ = range < 256 ? 2 * range : range;
    state = rule.next;
  }

  void write_if_full() {
    if (held_ < kFull) [[likely]] {
      return;
    }
    held_ -= 32;
    write(*out_, low_ >> (held_ + kRangeBits), 32);
    low_ &= (uint64_t{1} << (held_ + kRangeBits)) - 1;
  }

  // Appends `count` bits, up to 56. The bit above them is a carry.
  static void write(BitWriter& out, uint64_t bits, int count);

  BitWriter* out_;
  uint64_t low_ = 0;
  uint32_t range_ = kFullRange;
  int held_ = 0;
  uint64_t queued_bins_ = 0;
};

}  // namespace warpenc::h264
