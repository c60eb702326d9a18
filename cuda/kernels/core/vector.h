// A motion vector and its reference index, in one word.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

struct Mv {
  uint32_t bits;

  static constexpr int kLimit = 8191;  // Of either component's magnitude, in quarter samples.

  static constexpr Mv of(int x, int y, int ref = 0) {
    return {static_cast<uint32_t>(x) << 18 | (y & 0x3FFFU) << 4 | (ref & 15U)};
  }
  // A list that the block does not use, as in an intra block.
  static constexpr Mv unused() { return of(0, 0, -1); }
  // A neighbour outside the picture.
  static constexpr Mv absent() { return of(0, 0, -2); }

  [[nodiscard]] constexpr int x() const { return static_cast<int32_t>(bits) >> 18; }
  [[nodiscard]] constexpr int y() const { return static_cast<int32_t>(bits << 14) >> 18; }
  [[nodiscard]] constexpr int ref() const { return static_cast<int32_t>(bits << 28) >> 28; }
  [[nodiscard]] constexpr bool used() const { return (bits & 8) == 0; }
  [[nodiscard]] constexpr Mv with_ref(int ref) const { return {(bits & ~15U) | (ref & 15U)}; }

  friend constexpr bool operator==(Mv a, Mv b) { return a.bits == b.bits; }
};

// A component that stands at the top of a word orders the words.
constexpr Mv median(Mv a, Mv b, Mv c) {
  const auto of_top = [&](int shift) {
    const auto raised = [&](Mv mv) { return static_cast<int32_t>(mv.bits << shift); };
    return static_cast<uint32_t>(median(raised(a), raised(b), raised(c))) & ~bits_below(18);
  };
  return {of_top(0) | of_top(14) >> 14};
}

// About what one component of a vector difference takes to send, in sixteenths of a bit.
WARPENC_FN int difference_bits(int difference) {
  return 2 * log2_q4(magnitude(difference) + 1) + (difference == 0 ? 11 : 27);
}

WARPENC_FN int vector_bits(Mv vector, Mv predictor) {
  return difference_bits(vector.x() - predictor.x()) + difference_bits(vector.y() - predictor.y());
}

}  // namespace warpenc
