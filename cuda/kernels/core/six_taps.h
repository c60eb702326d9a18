// H.264's filter for half samples (clause 8.4.2.2.1), four at a time and before rounding.
#pragma once

#include "cuda/kernels/core/packed.h"

namespace warpenc {

namespace tuned {

WARPENC_FN Four widen(Row4 word) {
  return {{sample_of(word, 0), sample_of(word, 1), sample_of(word, 2), sample_of(word, 3)}};
}

// Rounds off `shift` bits, and clips.
WARPENC_FN Row4 narrow(const Four& four, int shift) {
  const auto at = [&](int i) { return (four.at[i] + (1 << shift) / 2) >> shift; };
  return pack_clipped(at(0), at(1), at(2), at(3));
}

// Between rows 2 and 3.
WARPENC_FN Four six_taps_down(const Four* rows) {
  const auto pair = [&](int row, int i) { return rows[row].at[i] + rows[5 - row].at[i]; };
  const auto at = [&](int i) { return pair(0, i) - 5 * pair(1, i) + 20 * pair(2, i); };
  return {{at(0), at(1), at(2), at(3)}};
}

// To the right of each sample of the middle word.
WARPENC_FN Four six_taps_across(Row4 left, Row4 middle, Row4 right) {
  const auto of = [](Row4 first, Row4 last) {
    return dot(first, pack(1, -5, 20, 20), dot(last, pack(-5, 1, 0, 0), 0));
  };
  return {{of(slide(left, middle, 2), slide(middle, right, 2)), of(slide(left, middle, 3), slide(middle, right, 3)),
           of(middle, right), of(slide(middle, right, 1), right >> kSampleBits)}};
}

}  // namespace tuned

#ifdef WARPENC_SIMD
using simd::narrow;
using simd::six_taps_across;
using simd::six_taps_down;
using simd::widen;
#else
using tuned::narrow;
using tuned::six_taps_across;
using tuned::six_taps_down;
using tuned::widen;
#endif

}  // namespace warpenc
