// A macroblock's bins, on their way from binarisation to the arithmetic coder.
//
// Bins are unpredictable by design, so a coder that branches on them spends most of its time on wrong guesses. With a
// queue between the two, binarisation stores every bin that might be sent and then only moves the end of the queue,
// and the arithmetic coder is a single loop that treats all entries alike.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "encoder/h264/entropy/cabac_contexts.h"

namespace warpenc::h264 {

// One decision, and the bypass bins that follow it.
class Bin {
 public:
  static constexpr int kMaxBypass = 8;

  Bin() = default;
  constexpr Bin(int context, bool value) : bits_(static_cast<uint32_t>(context) | (value ? kValueBit : 0)) {}

  [[nodiscard]] constexpr Bin with_value(bool value) const {
    return Bin((bits_ & ~kValueBit) | (value ? kValueBit : 0));
  }

  // The entry must have no bypass bins yet.
  [[nodiscard]] constexpr Bin with_bypass(uint32_t bins, int count) const {
    return Bin(bits_ | static_cast<uint32_t>(count) << 16 | bins << 24);
  }

  [[nodiscard]] constexpr uint32_t context() const { return bits_ & (kValueBit - 1); }
  [[nodiscard]] constexpr uint32_t value() const { return (bits_ & kValueBit) >> 15; }
  [[nodiscard]] constexpr int bypass_count() const { return static_cast<int>(bits_ >> 16 & 255); }
  [[nodiscard]] constexpr uint32_t bypass_bins() const { return bits_ >> 24; }

 private:
  static constexpr uint32_t kValueBit = 1 << 15;

  constexpr explicit Bin(uint32_t bits) : bits_(bits) {}

  uint32_t bits_;
};

class BinQueue {
 public:
  static constexpr int kSlack = 16;

  BinQueue() = default;
  BinQueue(const BinQueue&) = delete;
  BinQueue& operator=(const BinQueue&) = delete;

  void put(Bin bin) { *end_++ = bin; }
  void put(int context, bool value) { put(Bin(context, value)); }

  void put_if(bool sent, Bin bin) {
    *end_ = bin;
    end_ += sent ? 1 : 0;
  }

  // Where the next bins go. Up to kSlack of them may be stored on trial, of which keep() takes the first `count`.
  [[nodiscard]] Bin* next() { return end_; }
  void keep(int count) { end_ += count; }

  // A unary code with one context for its first bin, one for its second and one for the rest.
  void put_unary(int value, int first, int second, int rest) {
    put(first, value > 0);
    put_if(value > 0, Bin(second, value > 1));
    for (int i = 2; i <= value; ++i) put(rest, value > i);
  }

  // An Exp-Golomb suffix (clause 9.3.2.3) and a sign, all bypass bins. It must follow a decision.
  void put_escape(uint32_t value, int order, bool negative) {
    const uint32_t shifted = value + (1U << order);
    const int suffix_count = 31 - std::countl_zero(shifted);
    const int ones = suffix_count - order;
    const uint64_t prefix = (uint64_t{2} << ones) - 2;
    const uint64_t code = prefix << suffix_count | (shifted ^ 1U << suffix_count);
    put_bypass(code << 1 | (negative ? 1 : 0), ones + suffix_count + 2);
  }

  [[nodiscard]] std::span<const Bin> entries() const { return {entries_.data(), end_}; }

  // How many entries only carry bypass bins.
  [[nodiscard]] int carriers() const { return carriers_; }

  void clear() {
    end_ = entries_.data();
    carriers_ = 0;
  }

 private:
  static constexpr int kMostForLevel = 2 + 14 + 3;  // Significance, prefix and carriers for the suffix.
  static constexpr int kMostForHeader = 512;        // 16 vector components of 12 entries are the bulk of it.

  void put_bypass(uint64_t bins, int count) {
    while (count > Bin::kMaxBypass) {
      count -= Bin::kMaxBypass;
      end_[-1] = end_[-1].with_bypass(static_cast<uint32_t>(bins >> count), Bin::kMaxBypass);
      bins &= (uint64_t{1} << count) - 1;
      put(ctx::kNone, false);
      ++carriers_;
    }
    end_[-1] = end_[-1].with_bypass(static_cast<uint32_t>(bins), count);
  }

  std::array<Bin, kMostForHeader + 384 * kMostForLevel + kSlack> entries_;
  Bin* end_ = entries_.data();
  int carriers_ = 0;
};

}  // namespace warpenc::h264
