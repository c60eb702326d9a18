// Four samples in a word, and the GPU's instructions on such words.
// The CPU's versions of those instructions let the tuned primitives be tested without a GPU.
#pragma once

#include "cuda/kernels/core/block4.h"

#ifdef WARPENC_SIMD
#include "cuda/kernels/core/simd.h"
#endif

namespace warpenc {

// Four bytes in a word, which may be signed. At 8 bits these serve for samples too.
constexpr int byte_of(uint32_t word, int index) { return static_cast<int>((word >> (8 * index)) & 255); }
constexpr uint32_t pack(int a, int b, int c, int d) {
  return (a & 255U) | (b & 255U) << 8 | (c & 255U) << 16 | static_cast<uint32_t>(d) << 24;
}
inline constexpr uint32_t kOnes = pack(1, 1, 1, 1);

constexpr int sample_of(Row4 row, int index) { return static_cast<Sample>(row >> (kSampleBits * index)); }
constexpr Row4 row_of(int a, int b, int c, int d) {
  const auto at = [](int sample, int index) { return Row4{static_cast<Sample>(sample)} << (kSampleBits * index); };
  return at(a, 0) | at(b, 1) | at(c, 2) | at(d, 3);
}
constexpr Row4 splat(int sample) { return static_cast<Row4>(sample) * row_of(1, 1, 1, 1); }

WARPENC_FN Row4 pack_clipped(int a, int b, int c, int d) {
#if defined(__CUDACC__) && WARPENC_DEPTH == 8
  uint32_t word = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
  return word;
#else
  return row_of(clip_pixel(a), clip_pixel(b), clip_pixel(c), clip_pixel(d));
#endif
}

// (sample scale + offset) / 64 in each place, rounded and clipped.
WARPENC_FN Row4 weigh(Row4 samples, int scale, int offset) {
  const auto at = [&](int i) { return (sample_of(samples, i) * scale + offset + 32) >> 6; };
  return pack_clipped(at(0), at(1), at(2), at(3));
}

// (a + b + 1) / 2 in each place.
constexpr Row4 average(Row4 a, Row4 b) { return (a | b) - (((a ^ b) & ~splat(1)) >> 1); }

// Sums of a row's samples with weights that add up to 64. Each takes 16 bits, which 64 * 1023 + 32 just fits. So bytes
// are summed in two words, the even ones and the odd ones.
struct SumOf64ths {
  static constexpr Row4 kHalves = ~Row4{0} / 0xFFFF;
  static constexpr Row4 kEven = kHalves * kMaxSample;

  Row4 even = 32 * kHalves;
  Row4 odd = 32 * kHalves;

  constexpr void add(Row4 samples, uint32_t weight) {
    even += (kDepth == 8 ? samples & kEven : samples) * weight;
    odd += ((samples >> 8) & kEven) * weight;
  }
  // `next` is the row one sample further on, whose even samples are this one's odd ones.
  constexpr void add_with_next(Row4 samples, uint32_t weight, Row4 next, uint32_t next_weight) {
    even +=
        kDepth == 8 ? (samples & kEven) * weight + (next & kEven) * next_weight : samples * weight + next * next_weight;
    odd += (next & kEven) * weight + ((next >> 8) & kEven) * next_weight;
  }
  [[nodiscard]] constexpr Row4 rounded() const {
    return ((even >> 6) & kEven) | (kDepth == 8 ? (odd << 2) & ~kEven : 0);
  }
};

// (a (64 - weight) + b weight + 32) / 64 in each place, for a weight from 0 to 64.
constexpr Row4 blend(Row4 a, Row4 b, int weight) {
  SumOf64ths sum;
  sum.add(a, 64 - weight);
  sum.add(b, weight);
  return sum.rounded();
}

// dot: sum + the dot product of four samples with four signed bytes.
// slide: the four samples that start `skip` (0 to 3) into `low`.
// load_unaligned: reads the aligned words around `samples + offset`, where the offset is a multiple of 4.
// load_next: the row one sample further on, from the same reads.

#if defined(__CUDACC__) && WARPENC_DEPTH == 8

WARPENC_FN int dot(Row4 samples, uint32_t weights, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(samples), "r"(weights));
  return sum;
}

WARPENC_FN Row4 slide(Row4 low, Row4 high, int skip) { return __funnelshift_r(low, high, 8 * skip); }

WARPENC_FN int sum_of_differences(Row4 a, Row4 b, int sum) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

WARPENC_FN int sum_of_squares(Row4 a, Row4 b, int sum) {
  const uint32_t difference = __vabsdiffu4(a, b);
  return static_cast<int>(__dp4a(difference, difference, static_cast<uint32_t>(sum)));
}

#else

WARPENC_FN int dot(Row4 samples, uint32_t weights, int sum) {
#ifdef __CUDACC__
  const auto bytes = static_cast<int>(weights);
  return __dp2a_hi(static_cast<int>(samples >> 32), bytes, __dp2a_lo(static_cast<int>(samples), bytes, sum));
#else
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += sample_of(samples, i) * static_cast<int8_t>(byte_of(weights, i));
  return sum;
#endif
}

WARPENC_FN Row4 slide(Row4 low, Row4 high, int skip) {
  return skip == 0 ? low : low >> (kSampleBits * skip) | high << (kSampleBits * (4 - skip));
}

WARPENC_FN int sum_of_differences(Row4 a, Row4 b, int sum) {
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += magnitude(sample_of(a, i) - sample_of(b, i));
  return sum;
}

// A macroblock's sum is at most 384 * 1023^2, a fifth of what an int holds.
WARPENC_FN int sum_of_squares(Row4 a, Row4 b, int sum) {
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += (sample_of(a, i) - sample_of(b, i)) * (sample_of(a, i) - sample_of(b, i));
  return sum;
}

#endif

#ifdef __CUDACC__

// shift(low, high) takes 32 bits out of two words.
WARPENC_FN Row4 load_shifted(const Sample* samples, int offset, const auto& shift) {
  const auto aligned = reinterpret_cast<uintptr_t>(samples) & ~uintptr_t{3};
  const auto* words = reinterpret_cast<const uint32_t*>(aligned + offset * static_cast<int>(sizeof(Sample)));
  const uint32_t first = __ldg(words);
  const uint32_t second = __ldg(words + 1);
  if constexpr (kDepth == 8) return shift(first, second);
  return static_cast<Row4>(uint64_t{shift(second, __ldg(words + 2))} << 32 | shift(first, second));
}

WARPENC_FN Row4 load_unaligned(const Sample* samples, int offset = 0) {
  const auto bits = 8 * static_cast<uint32_t>(reinterpret_cast<uintptr_t>(samples));
  return load_shifted(samples, offset, [&](uint32_t low, uint32_t high) { return __funnelshift_r(low, high, bits); });
}

WARPENC_FN Row4 load_next(const Sample* samples, int offset) {
  const auto bits = 8 * (static_cast<uint32_t>(reinterpret_cast<uintptr_t>(samples)) & 3) + kSampleBits;
  return load_shifted(samples, offset, [&](uint32_t low, uint32_t high) { return __funnelshift_rc(low, high, bits); });
}

#else

inline Row4 load_unaligned(const Sample* samples, int offset = 0) { return load<Row4>(samples + offset); }
inline Row4 load_next(const Sample* samples, int offset) { return load<Row4>(samples + offset + 1); }

#endif

// Four small weights, in the forms that a dot product with a difference needs.
struct Taps4 {
  uint32_t plus;
  uint32_t minus;
  int sum;

  static constexpr Taps4 of(int a, int b, int c, int d) {
    return {pack(a, b, c, d), pack(-a, -b, -c, -d), a + b + c + d};
  }
};

WARPENC_FN int dot_of_difference(Row4 a, Row4 b, Taps4 taps) {
  if constexpr (kDepth == 8) return dot(b, taps.minus, dot(a, taps.plus, 0));
  // A deep sample has spare bits, so one subtraction serves all four, if none goes below zero.
  constexpr int kLift = kMaxSample + 1;
  return dot(a + splat(kLift) - b, taps.plus, -kLift * taps.sum);
}

WARPENC_FN Row4 mix(Row4 a, Row4 b, int weight) { return weight == 32 ? average(a, b) : blend(a, b, weight); }

#ifdef WARPENC_SIMD

using simd::load_block;
using simd::mix;
using simd::sum_of;
inline Block4 load_aligned_block(const Sample* samples, int pitch) { return load_block(samples, pitch); }

#else

// From a picture that no running kernel writes.
WARPENC_FN Block4 load_block(const Sample* samples, int pitch) {
  return {{load_unaligned(samples), load_unaligned(samples, pitch), load_unaligned(samples, 2 * pitch),
           load_unaligned(samples, 3 * pitch)}};
}

WARPENC_FN Block4 load_aligned_block(const Sample* samples, int pitch) {
  return {{load<Row4>(samples), load<Row4>(samples + pitch), load<Row4>(samples + 2 * pitch),
           load<Row4>(samples + 3 * pitch)}};
}

WARPENC_FN int sum_of(const Block4& block) {
  int sum = 0;
  WARPENC_UNROLL
  for (const Row4 row : block.row) sum = dot(row, kOnes, sum);
  return sum;
}

WARPENC_FN Block4 mix(const Block4& a, const Block4& b, int weight) {
  if (weight == 32) {
    return {{average(a.row[0], b.row[0]), average(a.row[1], b.row[1]), average(a.row[2], b.row[2]),
             average(a.row[3], b.row[3])}};
  }
  return {{blend(a.row[0], b.row[0], weight), blend(a.row[1], b.row[1], weight), blend(a.row[2], b.row[2], weight),
           blend(a.row[3], b.row[3], weight)}};
}

#endif

}  // namespace warpenc
