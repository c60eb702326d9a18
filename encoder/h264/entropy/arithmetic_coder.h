// CABAC's arithmetic coder (clause 9.3.4).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "encoder/base/bit_writer.h"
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

  void encode(std::span<const Bin> bins, ContextStates& states);

  // It has no branch but a rare one, and takes few instructions, which is what counts where threads share a core.
  void encode(ContextState& state, Symbol symbol) {
    const Rule& rule = rule_for(state, symbol);
    state = rule.next;
    const uint64_t top = low_ + (range_ & rule.mask);
    const uint64_t range = (range_ | rule.mask) - rule.drop[band_ - kFirstBand];
    const int shift = rule.shift[band_ - kFirstBand] - static_cast<int>(range >> 8);
    set_range(range);
    low_ = (top << shift) + rule.multiple * range_;
    held_ += shift;
    write_if_full();
  }

  // A terminating bin of 0.
  void encode_continue() {
    const bool is_doubled = range_ - 2 < 256;
    set_range(range_ - 2);
    if (!is_doubled) [[likely]] {
      return;
    }
    low_ *= 2;
    ++held_;
    write_if_full();
  }

  // A terminating bin of 1. Writes all that is held, ending in a 1 and then zeros up to a byte boundary, and leaves
  // the coder ready to start again.
  void encode_stop();

  // How many bits the stream has, held ones included.
  [[nodiscard]] size_t bit_count() const { return out_->bit_count() + static_cast<size_t>(held_); }

 private:
  static constexpr int kRangeBits = 9;
  static constexpr uint64_t kFullRange = 510;

  // A step adds at most 7 bits, so `low_` never needs more than 9 + 39 + 7 bits and a carry. The 8 or more
  // that stay behind absorb most carries.
  static constexpr int kFull = 40;

  void set_range(uint64_t range) {
    band_ = range >> kBandBits;
    range_ = range < 256 ? 2 * range : range;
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

  uint64_t low_ = 0;
  BitWriter* out_;
  uint64_t range_ = kFullRange;
  int held_ = 0;
  size_t band_ = kFullRange >> kBandBits;
};

}  // namespace warpenc::h264
