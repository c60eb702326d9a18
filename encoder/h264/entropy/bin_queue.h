// A macroblock's bins, on their way from binarisation to the arithmetic coder.
//
// Bins are unpredictable by design, so a coder that branches on them spends most of its time on wrong guesses. With a
// queue between the two, binarisation stores every bin that might be sent and then only moves the end of the queue,
// and the arithmetic coder is a single loop that treats all entries alike.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "encoder/h264/entropy/cabac_contexts.h"

namespace warpenc::h264 {

// One step of the arithmetic coder.
struct alignas(4) Bin {
  Bin() = default;
  constexpr Bin(int index, Symbol sent) : context(static_cast<uint16_t>(index)), symbol(sent) {}
  constexpr Bin(int index, bool value) : Bin(index, value ? Symbol::kOne : Symbol::kZero) {}

  uint16_t context;
  Symbol symbol;
};

constexpr Symbol zero_then_sign_of(int value) { return value < 0 ? Symbol::kZeroThenMinus : Symbol::kZeroThenPlus; }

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

  // An Exp-Golomb suffix (clause 9.3.2.3) and a sign, all bypass bins.
  void put_escape(uint32_t value, int order, bool negative) {
    const uint32_t shifted = value + (1U << order);
    const int suffix_count = 31 - std::countl_zero(shifted);
    const int ones = suffix_count - order;
    const uint64_t prefix = (uint64_t{2} << ones) - 2;
    const uint64_t code = prefix << suffix_count | (shifted ^ 1U << suffix_count);
    put_bypass(code << 1 | (negative ? 1 : 0), ones + suffix_count + 2);
  }

  [[nodiscard]] std::span<const Bin> entries() const { return {entries_.data(), end_}; }

  // For entries that hold a sign after their bin.
  void count_signs(int count) { further_bins_ += count; }
  [[nodiscard]] int bins() const { return static_cast<int>(entries().size()) + further_bins_; }

  void clear() {
    end_ = entries_.data();
    further_bins_ = 0;
  }

 private:
  static constexpr int kMostForLevel = 2 + 14 + 5;  // Significance, prefix and suffix.
  static constexpr int kMostForHeader = 512;        // 16 vector components of 14 entries are the bulk of it.

  void put_bypass(uint64_t bins, int count) {
    while (count > 0) {
      const int part = std::min(count, kMostBypassBins);
      count -= part;
      put(Bin(ctx::kBypass, static_cast<Symbol>(1U << part | (bins >> count & ((1U << part) - 1)))));
      further_bins_ += part - 1;
    }
  }

  std::array<Bin, kMostForHeader + 384 * kMostForLevel + kSlack> entries_;
  Bin* end_ = entries_.data();
  int further_bins_ = 0;  // Beyond one for each entry.
};

}  // namespace warpenc::h264
