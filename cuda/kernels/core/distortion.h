// Leaf primitives that compare blocks. `plain` defines them, and `tuned` is for the GPU and for a CPU without simd.h.
#pragma once

#include "cuda/kernels/core/packed.h"

namespace warpenc {

namespace plain {

// Half the sum of the magnitudes of the difference's 4x4 Hadamard transform: at most 8160 levels of 8 bits.
WARPENC_FN int satd(const Block4& a, const Block4& b) {
  int sum = 0;
  for (int frequency = 0; frequency < 16; ++frequency) {
    int coefficient = 0;
    for (int i = 0; i < 16; ++i) {
      const int difference = sample_of(a.row[i / 4], i % 4) - sample_of(b.row[i / 4], i % 4);
      coefficient += count_bits(frequency & i) % 2 == 0 ? difference : -difference;
    }
    sum += magnitude(coefficient);
  }
  return sum / 2 >> kExtraBits;
}

WARPENC_FN int sad_8x8(const Sample* a, const Sample* b, int pitch) {
  int sum = 0;
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x) sum += magnitude(a[y * pitch + x] - b[y * pitch + x]);
  }
  return sum >> kExtraBits;
}

}  // namespace plain

namespace tuned {

// Rows are transformed by dot products. The last butterfly is never done: |p + q| + |p - q| is 2 max(|p|, |q|).
WARPENC_FN int satd(const Block4& a, const Block4& b) {
  constexpr Taps4 kBasis[4] = {Taps4::of(1, 1, 1, 1), Taps4::of(1, -1, 1, -1), Taps4::of(1, 1, -1, -1),
                               Taps4::of(1, -1, -1, 1)};
  int sum = 0;
  WARPENC_UNROLL
  for (int u = 0; u < 4; ++u) {
    int t[4];
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) t[y] = dot_of_difference(a.row[y], b.row[y], kBasis[u]);
    sum += greater(magnitude(t[0] + t[1]), magnitude(t[2] + t[3])) +
           greater(magnitude(t[0] - t[1]), magnitude(t[2] - t[3]));
  }
  return sum >> kExtraBits;
}

// `a` is aligned to 4 samples. `b` counts from `down` rows on, so that calls which differ only in that share their
// reads.
WARPENC_FN int sad_8x8(const Sample* a, const Sample* b, int pitch, int down = 0) {
  int sum = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    sum = sum_of_differences(load<Row4>(a + y * pitch), load_unaligned(b, (down + y) * pitch), sum);
    sum = sum_of_differences(load<Row4>(a + y * pitch + 4), load_unaligned(b, (down + y) * pitch + 4), sum);
  }
  return sum >> kExtraBits;
}

WARPENC_FN int sad_4x4(const Block4& a, const Block4& b) {
  int sum = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 4; ++y) sum = sum_of_differences(a.row[y], b.row[y], sum);
  return sum >> kExtraBits;
}

WARPENC_FN int ssd(const Block4& a, const Block4& b) {
  int sum = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 4; ++y) sum = sum_of_squares(a.row[y], b.row[y], sum);
  return sum;
}

}  // namespace tuned

#ifdef WARPENC_SIMD
using simd::sad_4x4;
using simd::sad_8x8;
using simd::satd;
using simd::ssd;
#else
using tuned::sad_4x4;
using tuned::sad_8x8;
using tuned::satd;
using tuned::ssd;
#endif

}  // namespace warpenc
