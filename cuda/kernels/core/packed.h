// Four samples in a word, the first in the lowest byte, and the GPU's instructions on such words.
// The CPU's versions of those instructions let the tuned primitives be tested without a GPU.
#pragma once

#include "cuda/kernels/core/block4.h"

#ifdef WARPENC_SIMD
#include "cuda/kernels/core/simd.h"
#endif

namespace warpenc {

constexpr int byte_of(uint32_t word, int index) { return static_cast<int>((word >> (8 * index)) & 255); }
constexpr uint32_t splat(int sample) { return static_cast<uint32_t>(sample) * 0x01010101U; }

// Also packs signed bytes.
constexpr uint32_t pack(int a, int b, int c, int d) {
  return (a & 255U) | (b & 255U) << 8 | (c & 255U) << 16 | static_cast<uint32_t>(d) << 24;
}

WARPENC_FN uint32_t pack_clipped(int a, int b, int c, int d) {
#ifdef __CUDACC__
  uint32_t word = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
  return word;
#else
  return pack(clip_pixel(a), clip_pixel(b), clip_pixel(c), clip_pixel(d));
#endif
}

// (sample scale + offset) / 64 in each byte, rounded and clipped.
WARPENC_FN uint32_t weigh(uint32_t samples, int scale, int offset) {
  const auto at = [&](int i) { return (byte_of(samples, i) * scale + offset + 32) >> 6; };
  return pack_clipped(at(0), at(1), at(2), at(3));
}

// (a + b + 1) / 2 in each byte.
constexpr uint32_t average(uint32_t a, uint32_t b) { return (a | b) - (((a ^ b) & 0xFEFEFEFEU) >> 1); }

// (a (64 - weight) + b weight + 32) / 64 in each byte, for a weight from 0 to 64.
constexpr uint32_t blend(uint32_t a, uint32_t b, int weight) {
  constexpr uint32_t kEven = 0x00FF00FFU;
  const uint32_t even = (a & kEven) * (64 - weight) + (b & kEven) * weight + 0x00200020U;
  const uint32_t odd = ((a >> 8) & kEven) * (64 - weight) + ((b >> 8) & kEven) * weight + 0x00200020U;
  return ((even >> 6) & kEven) | ((odd << 2) & ~kEven);
}

#ifdef __CUDACC__

// sum + the dot product of four samples with four signed weights.
WARPENC_FN int dot(uint32_t samples, uint32_t weights, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(samples), "r"(weights));
  return sum;
}

// The four bytes that start `skip` (0 to 3) bytes into `low`.
WARPENC_FN uint32_t slide(uint32_t low, uint32_t high, int skip) { return __funnelshift_r(low, high, 8 * skip); }

WARPENC_FN int sum_of_differences(uint32_t a, uint32_t b, int sum) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

WARPENC_FN int sum_of_squares(uint32_t a, uint32_t b, int sum) {
  const uint32_t difference = __vabsdiffu4(a, b);
  return static_cast<int>(__dp4a(difference, difference, static_cast<uint32_t>(sum)));
}

// Reads the two aligned words around `samples`. The pitch must be a multiple of 4.
WARPENC_FN uint32_t load_unaligned(const uint8_t* samples, int offset = 0) {
  const auto address = reinterpret_cast<uintptr_t>(samples);
  const auto* words = reinterpret_cast<const uint32_t*>((address & ~uintptr_t{3}) + offset);
  return __funnelshift_r(__ldg(words), __ldg(words + 1), 8 * static_cast<uint32_t>(address));
}

// The word one byte further on, from the same two reads.
WARPENC_FN uint32_t load_next(const uint8_t* samples, int offset) {
  const auto address = reinterpret_cast<uintptr_t>(samples);
  const auto* words = reinterpret_cast<const uint32_t*>((address & ~uintptr_t{3}) + offset);
  return __funnelshift_rc(__ldg(words), __ldg(words + 1), 8 * (static_cast<uint32_t>(address) & 3) + 8);
}

#else

inline int dot(uint32_t samples, uint32_t weights, int sum) {
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += byte_of(samples, i) * static_cast<int8_t>(byte_of(weights, i));
  return sum;
}

inline uint32_t slide(uint32_t low, uint32_t high, int skip) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (8 * skip));
}

inline int sum_of_differences(uint32_t a, uint32_t b, int sum) {
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += magnitude(byte_of(a, i) - byte_of(b, i));
  return sum;
}

inline int sum_of_squares(uint32_t a, uint32_t b, int sum) {
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) sum += (byte_of(a, i) - byte_of(b, i)) * (byte_of(a, i) - byte_of(b, i));
  return sum;
}

inline uint32_t load_unaligned(const uint8_t* samples, int offset = 0) { return load<uint32_t>(samples + offset); }
inline uint32_t load_next(const uint8_t* samples, int offset) { return load<uint32_t>(samples + offset + 1); }

#endif

WARPENC_FN uint32_t mix(uint32_t a, uint32_t b, int weight) {
  return weight == 32 ? average(a, b) : blend(a, b, weight);
}

#ifdef WARPENC_SIMD

using simd::load_block;
using simd::mix;
using simd::sum_of;
inline Block4 load_aligned_block(const uint8_t* samples, int pitch) { return load_block(samples, pitch); }

#else

// From a picture that no running kernel writes.
WARPENC_FN Block4 load_block(const uint8_t* samples, int pitch) {
  return {{load_unaligned(samples), load_unaligned(samples, pitch), load_unaligned(samples, 2 * pitch),
           load_unaligned(samples, 3 * pitch)}};
}

WARPENC_FN Block4 load_aligned_block(const uint8_t* samples, int pitch) {
  return {{load<uint32_t>(samples), load<uint32_t>(samples + pitch), load<uint32_t>(samples + 2 * pitch),
           load<uint32_t>(samples + 3 * pitch)}};
}

WARPENC_FN int sum_of(const Block4& block) {
  int sum = 0;
  WARPENC_UNROLL
  for (const uint32_t row : block.row) sum = dot(row, splat(1), sum);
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
