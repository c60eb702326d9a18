// The leaf primitives in Highway, on a whole 4x4 block at a time. See highway.h for when they are compiled.
#pragma once

#include "cuda/kernels/core/block4.h"

namespace warpenc::simd {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::Full32<uint8_t> kRow;
inline constexpr hn::Full64<uint8_t> kTwoRows;
inline constexpr hn::Full128<uint8_t> kBytes;
inline constexpr hn::Full128<int16_t> kHalves;
inline constexpr hn::Full128<int32_t> kWords;
inline constexpr hn::Full128<uint64_t> kLongs;
using Bytes = hn::Vec128<uint8_t>;
using Halves = hn::Vec128<int16_t>;
using Words = hn::Vec128<int32_t>;

HWY_INLINE Bytes bytes_of(const Block4& block) { return hn::Load(kBytes, reinterpret_cast<const uint8_t*>(&block)); }
HWY_INLINE Block4 block_of(Bytes bytes) {
  Block4 block;
  hn::Store(bytes, kBytes, reinterpret_cast<uint8_t*>(&block));
  return block;
}
HWY_INLINE uint32_t word_of(hn::Vec32<uint8_t> row) { return hn::GetLane(hn::BitCast(hn::Full32<uint32_t>(), row)); }

// Rows 0 and 1, and rows 2 and 3, widened.
HWY_INLINE Halves upper_rows(Bytes v) { return hn::PromoteTo(kHalves, hn::LowerHalf(v)); }
HWY_INLINE Halves lower_rows(Bytes v) { return hn::BitCast(kHalves, hn::InterleaveUpper(kBytes, v, hn::Zero(kBytes))); }

// The reverse, with clipping.
HWY_INLINE Bytes narrow(Halves upper, Halves lower) {
  return hn::Combine(kBytes, hn::DemoteTo(kTwoRows, lower), hn::DemoteTo(kTwoRows, upper));
}

// Reads four bytes of each row, and no more.
HWY_INLINE Bytes gather(const uint8_t* samples, int pitch) {
  const auto row = [&](ptrdiff_t y) { return hn::LoadU(kRow, samples + y * pitch); };
  return hn::Combine(kBytes, hn::Combine(kTwoRows, row(3), row(2)), hn::Combine(kTwoRows, row(1), row(0)));
}

HWY_INLINE Bytes distance(Bytes a, Bytes b) { return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a)); }
template <class V>
HWY_INLINE V times(V v, int factor) {
  return hn::Mul(v, hn::Set(hn::DFromV<V>(), static_cast<int16_t>(factor)));
}
template <class V>
HWY_INLINE V from_64ths(V v) {
  return hn::ShiftRight<6>(hn::Add(v, hn::Set(hn::DFromV<V>(), 32)));
}
HWY_INLINE int total(Words v) { return hn::GetLane(hn::SumOfLanes(kWords, v)); }

// Four sums that together hold the eight squares.
HWY_INLINE Words squares(Halves v) {
  Words rest = hn::Zero(kWords);
  const Words some = hn::ReorderWidenMulAccumulate(kWords, v, v, hn::Zero(kWords), rest);
  return hn::Add(some, rest);
}

HWY_INLINE Block4 load_block(const uint8_t* samples, int pitch) { return block_of(gather(samples, pitch)); }

HWY_INLINE Block4 mix(const Block4& a, const Block4& b, int weight) {
  const Bytes p = bytes_of(a);
  const Bytes q = bytes_of(b);
  if (weight == 32) return block_of(hn::AverageRound(p, q));
  return block_of(narrow(from_64ths(hn::Add(times(upper_rows(p), 64 - weight), times(upper_rows(q), weight))),
                         from_64ths(hn::Add(times(lower_rows(p), 64 - weight), times(lower_rows(q), weight)))));
}

// Interleaving rotates the bits of a sample's index, so each round's butterfly works on another bit. The last one is
// never done: |p + q| + |p - q| is 2 max(|p|, |q|). The sum is at most 8160, so halves hold it.
HWY_INLINE int satd(const Block4& a, const Block4& b) {
  Halves p = hn::Sub(upper_rows(bytes_of(a)), upper_rows(bytes_of(b)));
  Halves q = hn::Sub(lower_rows(bytes_of(a)), lower_rows(bytes_of(b)));
  WARPENC_UNROLL
  for (int round = 0; round < 3; ++round) {
    const Halves sum = hn::Add(p, q);
    const Halves difference = hn::Sub(p, q);
    p = hn::InterleaveLower(sum, difference);
    q = hn::InterleaveUpper(kHalves, sum, difference);
  }
  const int pair = total(hn::BitCast(kWords, hn::Max(hn::Abs(p), hn::Abs(q))));
  return (pair & 0xFFFF) + (pair >> 16);
}

HWY_INLINE int sum_of(const Block4& block) {
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(kLongs, hn::SumsOf8(bytes_of(block)))));
}

HWY_INLINE int ssd(const Block4& a, const Block4& b) {
  const Bytes apart = distance(bytes_of(a), bytes_of(b));
  return total(hn::Add(squares(upper_rows(apart)), squares(lower_rows(apart))));
}

HWY_INLINE int sad_4x4(const Block4& a, const Block4& b) {
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(kLongs, hn::SumsOf8(distance(bytes_of(a), bytes_of(b))))));
}

HWY_INLINE int sad_8x8(const uint8_t* a, const uint8_t* b, int pitch, int down = 0) {
  const auto two_rows = [&](const uint8_t* first) {
    return hn::Combine(kBytes, hn::LoadU(kTwoRows, first + pitch), hn::LoadU(kTwoRows, first));
  };
  auto sums = hn::Zero(kLongs);
  WARPENC_UNROLL
  for (int y = 0; y < 8; y += 2) {
    sums = hn::Add(sums, hn::SumsOf8(distance(two_rows(a + y * pitch), two_rows(b + (down + y) * pitch))));
  }
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(kLongs, sums)));
}

// The block that lies `dx` and `dy` eighths past `samples`.
HWY_INLINE Block4 bilinear_block(const uint8_t* samples, int pitch, int dx, int dy) {
  Halves upper = hn::Zero(kHalves);
  Halves lower = hn::Zero(kHalves);
  WARPENC_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Bytes block = gather(samples + corner / 2 * pitch + corner % 2, pitch);
    const int weight = (corner % 2 == 0 ? 8 - dx : dx) * (corner / 2 == 0 ? 8 - dy : dy);
    upper = hn::Add(upper, times(upper_rows(block), weight));
    lower = hn::Add(lower, times(lower_rows(block), weight));
  }
  return block_of(narrow(from_64ths(upper), from_64ths(lower)));
}

HWY_INLINE uint32_t bilinear_row(const uint8_t* samples, int pitch, int dx, int dy) {
  const auto row = [&](const uint8_t* first) { return hn::PromoteTo(hn::Full64<int16_t>(), hn::LoadU(kRow, first)); };
  const auto column = [&](int x) {
    return hn::Add(times(row(samples + x), 8 - dy), times(row(samples + pitch + x), dy));
  };
  return word_of(hn::DemoteTo(kRow, from_64ths(hn::Add(times(column(0), 8 - dx), times(column(1), dx)))));
}

HWY_INLINE Words words_of(const Four& four) { return hn::Load(kWords, four.at); }
HWY_INLINE Four four_of(Words words) {
  Four four;
  hn::Store(words, kWords, four.at);
  return four;
}

HWY_INLINE Four widen(uint32_t word) {
  return four_of(hn::PromoteTo(kWords, hn::BitCast(kRow, hn::Set(hn::Full32<uint32_t>(), word))));
}

HWY_INLINE uint32_t narrow(const Four& four, int shift) {
  return word_of(
      hn::DemoteTo(kRow, hn::ShiftRightSame(hn::Add(words_of(four), hn::Set(kWords, (1 << shift) / 2)), shift)));
}

// 5 (4 inner - middle) + outer.
HWY_INLINE Four six_taps_down(const Four* rows) {
  const auto pair = [&](int i) { return hn::Add(words_of(rows[i]), words_of(rows[5 - i])); };
  const Words fifth = hn::Sub(hn::ShiftLeft<2>(pair(2)), pair(1));
  return four_of(hn::Add(hn::Add(hn::ShiftLeft<2>(fifth), fifth), pair(0)));
}

HWY_INLINE Four six_taps_across(uint32_t left, uint32_t middle, uint32_t right) {
  const uint64_t first = uint64_t{middle} << 32 | left;
  const uint64_t second = uint64_t{right} << 32 | middle;
  const auto from = [](uint64_t eight, int skip) { return widen(static_cast<uint32_t>(eight >> (8 * skip))); };
  const Four taps[6] = {from(first, 2),  from(first, 3),  from(second, 0),
                        from(second, 1), from(second, 2), from(second, 3)};
  return six_taps_down(taps);
}

}  // namespace warpenc::simd
