// What binarisation makes, and the arithmetic coder takes (clause 9.3.2).
//
// Binarisation is written once, for any *sink* of bins: a kernel's lane counts a macroblock's and then stores them, and
// the host queues them. A sink has
//
//   put(bin), put_if(sent, bin)
//   put_copies(bin, count)       at most kBinRun
//   put_run(table, count)        the table must have kBinRun more entries that can be read
//   count_further(bins)          for those that share an entry, since the standard limits a picture's bins
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc::h264 {

// Where each syntax element's contexts begin (table 9-34).
namespace ctx {

inline constexpr int kBypass = 0;  // Belongs to SI slices, so it is free to mark bypass bins.
inline constexpr int kMbTypeI = 3;
inline constexpr int kSkipP = 11;
inline constexpr int kMbTypeP = 14;
inline constexpr int kIntraTypeP = 17;
inline constexpr int kSubMbTypeP = 21;
inline constexpr int kSkipB = 24;
inline constexpr int kMbTypeB = 27;
inline constexpr int kIntraTypeB = 32;
inline constexpr int kSubMbTypeB = 36;
inline constexpr int kMvdX = 40;
inline constexpr int kMvdY = 47;
inline constexpr int kRefIdx = 54;
inline constexpr int kQpDelta = 60;
inline constexpr int kChromaMode = 64;
inline constexpr int kModePredicted = 68;
inline constexpr int kRemainingMode = 69;
inline constexpr int kCbpLuma = 73;
inline constexpr int kCbpChroma = 77;
inline constexpr int kCodedBlock = 85;
inline constexpr int kSignificant = 105;
inline constexpr int kLast = 166;
inline constexpr int kLevel = 227;
inline constexpr int kTerminate = 276;
inline constexpr int kTransform8x8 = 399;
inline constexpr int kSignificant8x8 = 402;
inline constexpr int kLast8x8 = 417;
inline constexpr int kLevel8x8 = 426;
inline constexpr int kCount = 436;

}  // namespace ctx

// What one step of the coder takes: a bin, or a 0 and then a sign, which is how most levels and vectors end. In
// ctx::kBypass it is a 1 and then up to kMostBypassBins bypass bins.
enum class Symbol : uint16_t { kZero, kOne, kZeroThenPlus, kZeroThenMinus };
inline constexpr int kSymbols = 4;
inline constexpr int kMostBypassBins = 6;

inline constexpr int kBinRun = 16;

class Bin {
 public:
  Bin() = default;
  constexpr Bin(int context, Symbol symbol)
      : bits_(static_cast<uint16_t>(context + (static_cast<int>(symbol) << kContextBits))) {}
  constexpr Bin(int context, bool value) : Bin(context, static_cast<Symbol>(value)) {}

  // A 0, and then the sign if the value has one.
  static constexpr Bin end_of(int context, int value) {
    return {context, static_cast<Symbol>(2 * (value != 0) + (value < 0))};
  }

  [[nodiscard]] constexpr int context() const { return bits_ & ((1 << kContextBits) - 1); }
  [[nodiscard]] constexpr Symbol symbol() const { return static_cast<Symbol>(bits_ >> kContextBits); }

 private:
  static constexpr int kContextBits = 9;

  uint16_t bits_;
};

// A unary code with one context for its first bin, one for its second and one for the rest.
WARPENC_FN void put_unary(int value, int first, int second, int rest, auto& bins) {
  bins.put({first, value > 0});
  bins.put_if(value > 0, {second, value > 1});
  WARPENC_NO_UNROLL
  for (int i = 2; i <= value; ++i) bins.put({rest, value > i});
}

// An Exp-Golomb suffix (clause 9.3.2.3) and a sign, all bypass bins.
WARPENC_FN void put_escape(int value, int order, bool negative, auto& bins) {
  const uint32_t shifted = value + (1U << order);
  const int suffix_count = highest_bit(shifted);
  const int ones = suffix_count - order;
  const uint64_t prefix = (uint64_t{2} << ones) - 2;
  const uint64_t code = 2 * (prefix << suffix_count | (shifted ^ 1U << suffix_count)) + negative;
  WARPENC_NO_UNROLL
  for (int count = ones + suffix_count + 2; count > 0;) {
    const int part = lesser(count, kMostBypassBins);
    count -= part;
    bins.put({ctx::kBypass, static_cast<Symbol>(1U << part | (code >> count & bits_below(part)))});
    bins.count_further(part - 1);
  }
}

}  // namespace warpenc::h264
