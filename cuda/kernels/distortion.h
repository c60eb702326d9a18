// Leaf primitives that compare blocks. `plain` defines them, `tuned` is for the GPU and `simd` for the CPU.
#pragma once

#include "cuda/kernels/packed.h"

namespace warpenc {

namespace plain {

// Half the sum of the magnitudes of the difference's 4x4 Hadamard transform.
WARPENC_FN int satd(const Block4& a, const Block4& b) {
  int sum = 0;
  for (int frequency = 0; frequency < 16; ++frequency) {
    int coefficient = 0;
    for (int i = 0; i < 16; ++i) {
      const int difference = byte_of(a.row[i / 4], i % 4) - byte_of(b.row[i / 4], i % 4);
      coefficient += count_bits(frequency & i) % 2 == 0 ? difference : -difference;
    }
    sum += magnitude(coefficient);
  }
  return sum / 2;
}

WARPENC_FN int sad_8x8(const uint8_t* a, const uint8_t* b, int pitch) {
  int sum = 0;
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x) sum += magnitude(a[y * pitch + x] - b[y * pitch + x]);
  }
  return sum;
}

}  // namespace plain

namespace tuned {

// Rows are transformed by dot products. The last butterfly is never done: |p + q| + |p - q| is 2 max(|p|, |q|).
WARPENC_FN int satd(const Block4& a, const Block4& b) {
  constexpr uint32_t kPlus[4] = {pack(1, 1, 1, 1), pack(1, -1, 1, -1), pack(1, 1, -1, -1), pack(1, -1, -1, 1)};
  constexpr uint32_t kMinus[4] = {pack(-1, -1, -1, -1), pack(-1, 1, -1, 1), pack(-1, -1, 1, 1), pack(-1, 1, 1, -1)};
  int sum = 0;
  WARPENC_UNROLL
  for (int u = 0; u < 4; ++u) {
    int t[4];
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) t[y] = dot(b.row[y], kMinus[u], dot(a.row[y], kPlus[u], 0));
    sum += greater(magnitude(t[0] + t[1]), magnitude(t[2] + t[3])) +
           greater(magnitude(t[0] - t[1]), magnitude(t[2] - t[3]));
  }
  return sum;
}

// `a` is aligned to 4 bytes.
WARPENC_FN int sad_8x8(const uint8_t* a, const uint8_t* b, int pitch) {
  int sum = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    sum = sum_of_differences(load<uint32_t>(a + y * pitch), load_unaligned(b, y * pitch), sum);
    sum = sum_of_differences(load<uint32_t>(a + y * pitch + 4), load_unaligned(b, y * pitch + 4), sum);
  }
  return sum;
}

}  // namespace tuned

#ifdef __CUDACC__

using tuned::sad_8x8;
using tuned::satd;

#else

namespace simd {

using Bytes = uint8_t __attribute__((vector_size(16)));
using Halves = int16_t __attribute__((vector_size(16)));
using Words = int32_t __attribute__((vector_size(16)));

inline Halves upper_rows(Bytes v) {
  return Halves(__builtin_shufflevector(v, Bytes{}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}
inline Halves lower_rows(Bytes v) {
  return Halves(__builtin_shufflevector(v, Bytes{}, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
}
inline Halves larger(Halves a, Halves b) { return a > b ? a : b; }

// Interleaving rotates the bits of a sample's index, so each round's butterfly works on another bit.
inline int satd(const Block4& a, const Block4& b) {
  Halves p = upper_rows(load<Bytes>(&a)) - upper_rows(load<Bytes>(&b));
  Halves q = lower_rows(load<Bytes>(&a)) - lower_rows(load<Bytes>(&b));
  WARPENC_UNROLL
  for (int round = 0; round < 3; ++round) {
    const Halves sum = p + q;
    const Halves difference = p - q;
    p = __builtin_shufflevector(sum, difference, 0, 8, 1, 9, 2, 10, 3, 11);
    q = __builtin_shufflevector(sum, difference, 4, 12, 5, 13, 6, 14, 7, 15);
  }
  auto pairs = Words(larger(larger(p, -p), larger(q, -q)));
  pairs += __builtin_shufflevector(pairs, pairs, 2, 3, 0, 1);
  pairs += __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2);
  return (pairs[0] & 0xFFFF) + (pairs[0] >> 16);
}

// Compilers turn this form into their sum-of-differences instruction.
inline int sad_8x8(const uint8_t* a, const uint8_t* b, int pitch) {
  int sum = 0;
  for (int y = 0; y < 8; ++y, a += pitch, b += pitch) {
#pragma GCC unroll 1
    for (int x = 0; x < 8; ++x) sum += __builtin_abs(a[x] - b[x]);
  }
  return sum;
}

}  // namespace simd

using simd::sad_8x8;
using simd::satd;

#endif

WARPENC_FN int ssd(const Block4& a, const Block4& b) {
  int sum = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 4; ++y) sum = sum_of_squares(a.row[y], b.row[y], sum);
  return sum;
}

}  // namespace warpenc
