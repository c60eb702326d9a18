// The leaf primitives in Highway, on a whole 4x4 block at a time. See highway.h for when they are compiled.
#pragma once

#include "cuda/kernels/core/block4.h"

namespace warpenc::simd {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::FixedTag<Sample, 4> kRow;
inline constexpr hn::FixedTag<Sample, 8> kTwoRows;
inline constexpr hn::Full128<int16_t> kHalves;
inline constexpr hn::Full128<int32_t> kWords;
using Halves = hn::Vec128<int16_t>;
using Words = hn::Vec128<int32_t>;

// Rows 0 and 1, and rows 2 and 3, in 16 bits.
struct Rows {
  Halves upper;
  Halves lower;
};

HWY_INLINE auto row_at(const Sample* samples) { return hn::LoadU(kRow, samples); }
HWY_INLINE Row4 word_of(hn::VFromD<decltype(kRow)> row) {
  return hn::GetLane(hn::BitCast(hn::FixedTag<Row4, 1>(), row));
}
HWY_INLINE auto two_rows_at(const Sample* samples, ptrdiff_t pitch) {
  return hn::Combine(kTwoRows, row_at(samples + pitch), row_at(samples));
}
HWY_INLINE int total(Words v) { return hn::GetLane(hn::SumOfLanes(kWords, v)); }
template <class V>
HWY_INLINE V distance(V a, V b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}

// Four sums that together hold the eight products.
HWY_INLINE Words products(Halves a, Halves b) {
  Words rest = hn::Zero(kWords);
  const Words some = hn::ReorderWidenMulAccumulate(kWords, a, b, hn::Zero(kWords), rest);
  return hn::Add(some, rest);
}

// A block is one vector at 8 bits, and two at 10. load_block reads four samples of each row, and no more. block_of and
// row_of_halves take values that are in range.
#if WARPENC_DEPTH == 8

inline constexpr hn::Full128<uint8_t> kBytes;
using Bytes = hn::Vec128<uint8_t>;

HWY_INLINE Bytes bytes_of(const Block4& block) { return hn::Load(kBytes, reinterpret_cast<const uint8_t*>(&block)); }
HWY_INLINE Block4 block_of(Bytes bytes) {
  Block4 block;
  hn::Store(bytes, kBytes, reinterpret_cast<uint8_t*>(&block));
  return block;
}
HWY_INLINE Rows rows_of(const Block4& block) {
  const Bytes v = bytes_of(block);
  return {hn::PromoteTo(kHalves, hn::LowerHalf(v)),
          hn::BitCast(kHalves, hn::InterleaveUpper(kBytes, v, hn::Zero(kBytes)))};
}
HWY_INLINE Block4 block_of(Halves upper, Halves lower) {
  return block_of(hn::Combine(kBytes, hn::DemoteTo(kTwoRows, lower), hn::DemoteTo(kTwoRows, upper)));
}
HWY_INLINE Block4 load_block(const Sample* samples, int pitch) {
  return block_of(hn::Combine(kBytes, two_rows_at(samples + 2 * ptrdiff_t{pitch}, pitch), two_rows_at(samples, pitch)));
}
HWY_INLINE auto halves_at(const Sample* samples) { return hn::PromoteTo(hn::Full64<int16_t>(), row_at(samples)); }
HWY_INLINE Row4 row_of_halves(hn::Vec64<int16_t> halves) { return word_of(hn::DemoteTo(kRow, halves)); }

HWY_INLINE Block4 average(const Block4& a, const Block4& b) {
  return block_of(hn::AverageRound(bytes_of(a), bytes_of(b)));
}
HWY_INLINE Block4 distance(const Block4& a, const Block4& b) { return block_of(distance(bytes_of(a), bytes_of(b))); }
HWY_INLINE int total(hn::Vec128<uint64_t> v) {
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(hn::Full128<uint64_t>(), v)));
}
HWY_INLINE auto partial_sums(const Block4& block) { return hn::SumsOf8(bytes_of(block)); }
// Two rows of eight, as if they were a block.
HWY_INLINE Block4 load_8x2(const Sample* samples, int pitch) {
  return block_of(hn::Combine(kBytes, hn::LoadU(kTwoRows, samples + pitch), hn::LoadU(kTwoRows, samples)));
}

#else

template <class V>
HWY_INLINE Block4 block_of(V upper, V lower) {
  constexpr hn::Full128<uint8_t> kBytes;
  Block4 block;
  hn::Store(hn::BitCast(kBytes, upper), kBytes, reinterpret_cast<uint8_t*>(block.row));
  hn::Store(hn::BitCast(kBytes, lower), kBytes, reinterpret_cast<uint8_t*>(block.row + 2));
  return block;
}
HWY_INLINE auto half_of(const Block4& block, int half) {
  return hn::BitCast(kTwoRows,
                     hn::Load(hn::Full128<uint8_t>(), reinterpret_cast<const uint8_t*>(block.row + 2 * half)));
}
HWY_INLINE Rows rows_of(const Block4& block) {
  return {hn::BitCast(kHalves, half_of(block, 0)), hn::BitCast(kHalves, half_of(block, 1))};
}
HWY_INLINE Block4 load_block(const Sample* samples, int pitch) {
  return block_of(two_rows_at(samples, pitch), two_rows_at(samples + 2 * ptrdiff_t{pitch}, pitch));
}
HWY_INLINE auto halves_at(const Sample* samples) { return hn::BitCast(hn::Full64<int16_t>(), row_at(samples)); }
HWY_INLINE Row4 row_of_halves(hn::Vec64<int16_t> halves) { return word_of(hn::BitCast(kRow, halves)); }

HWY_INLINE Block4 average(const Block4& a, const Block4& b) {
  return block_of(hn::AverageRound(half_of(a, 0), half_of(b, 0)), hn::AverageRound(half_of(a, 1), half_of(b, 1)));
}
HWY_INLINE Block4 distance(const Block4& a, const Block4& b) {
  return block_of(distance(half_of(a, 0), half_of(b, 0)), distance(half_of(a, 1), half_of(b, 1)));
}
HWY_INLINE Words partial_sums(const Block4& block) {
  const Rows rows = rows_of(block);
  return products(hn::Add(rows.upper, rows.lower), hn::Set(kHalves, 1));
}
HWY_INLINE Block4 load_8x2(const Sample* samples, int pitch) {
  return block_of(hn::LoadU(kTwoRows, samples), hn::LoadU(kTwoRows, samples + pitch));
}

#endif

template <class V>
HWY_INLINE V times(V v, int factor) {
  return hn::Mul(v, hn::Set(hn::DFromV<V>(), static_cast<int16_t>(factor)));
}
// A sum of deep samples takes the sign's bit too.
template <class V>
HWY_INLINE V from_64ths(V v) {
  constexpr hn::DFromV<V> kSigned;
  const auto sum = hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), hn::Add(v, hn::Set(kSigned, 32)));
  return hn::BitCast(kSigned, hn::ShiftRight<6>(sum));
}

HWY_INLINE Block4 mix(const Block4& a, const Block4& b, int weight) {
  if (weight == 32) return average(a, b);
  const Rows p = rows_of(a);
  const Rows q = rows_of(b);
  return block_of(from_64ths(hn::Add(times(p.upper, 64 - weight), times(q.upper, weight))),
                  from_64ths(hn::Add(times(p.lower, 64 - weight), times(q.lower, weight))));
}

// Interleaving rotates the bits of a sample's index, so each round's butterfly works on another bit. The last one is
// never done: |p + q| + |p - q| is 2 max(|p|, |q|). The sum is at most 32 * 1023, so halves hold it.
HWY_INLINE int satd(const Block4& a, const Block4& b) {
  Halves p = hn::Sub(rows_of(a).upper, rows_of(b).upper);
  Halves q = hn::Sub(rows_of(a).lower, rows_of(b).lower);
  WARPENC_UNROLL
  for (int round = 0; round < 3; ++round) {
    const Halves sum = hn::Add(p, q);
    const Halves difference = hn::Sub(p, q);
    p = hn::InterleaveLower(sum, difference);
    q = hn::InterleaveUpper(kHalves, sum, difference);
  }
  const int pair = total(hn::BitCast(kWords, hn::Max(hn::Abs(p), hn::Abs(q))));
  return ((pair & 0xFFFF) + (pair >> 16)) >> kExtraBits;
}

HWY_INLINE int sum_of(const Block4& block) { return total(partial_sums(block)); }

HWY_INLINE int ssd(const Block4& a, const Block4& b) {
  const Rows apart = rows_of(distance(a, b));
  return total(hn::Add(products(apart.upper, apart.upper), products(apart.lower, apart.lower)));
}

HWY_INLINE int sad_4x4(const Block4& a, const Block4& b) { return sum_of(distance(a, b)) >> kExtraBits; }

HWY_INLINE int sad_8x8(const Sample* a, const Sample* b, int pitch, int down = 0) {
  const auto of_rows = [&](int y) {
    return partial_sums(distance(load_8x2(a + y * pitch, pitch), load_8x2(b + (down + y) * pitch, pitch)));
  };
  return total(hn::Add(hn::Add(of_rows(0), of_rows(2)), hn::Add(of_rows(4), of_rows(6)))) >> kExtraBits;
}

// The block that lies `dx` and `dy` eighths past `samples`.
HWY_INLINE Block4 bilinear_block(const Sample* samples, int pitch, int dx, int dy) {
  Halves upper = hn::Zero(kHalves);
  Halves lower = hn::Zero(kHalves);
  WARPENC_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Rows rows = rows_of(load_block(samples + corner / 2 * pitch + corner % 2, pitch));
    const int weight = (corner % 2 == 0 ? 8 - dx : dx) * (corner / 2 == 0 ? 8 - dy : dy);
    upper = hn::Add(upper, times(rows.upper, weight));
    lower = hn::Add(lower, times(rows.lower, weight));
  }
  return block_of(from_64ths(upper), from_64ths(lower));
}

HWY_INLINE Row4 bilinear_row(const Sample* samples, int pitch, int dx, int dy) {
  const auto column = [&](int x) {
    return hn::Add(times(halves_at(samples + x), 8 - dy), times(halves_at(samples + pitch + x), dy));
  };
  return row_of_halves(from_64ths(hn::Add(times(column(0), 8 - dx), times(column(1), dx))));
}

HWY_INLINE Words words_of(const Four& four) { return hn::Load(kWords, four.at); }
HWY_INLINE Four four_of(Words words) {
  Four four;
  hn::Store(words, kWords, four.at);
  return four;
}

HWY_INLINE Four widen(Row4 word) {
  return four_of(hn::PromoteTo(kWords, hn::BitCast(kRow, hn::Set(hn::FixedTag<Row4, 1>(), word))));
}

HWY_INLINE Row4 narrow(const Four& four, int shift) {
  const Words rounded = hn::ShiftRightSame(hn::Add(words_of(four), hn::Set(kWords, (1 << shift) / 2)), shift);
  return word_of(hn::DemoteTo(kRow, kDepth == 8 ? rounded : hn::Min(rounded, hn::Set(kWords, kMaxSample))));
}

// 5 (4 inner - middle) + outer.
HWY_INLINE Four six_taps_down(const Four* rows) {
  const auto pair = [&](int i) { return hn::Add(words_of(rows[i]), words_of(rows[5 - i])); };
  const Words fifth = hn::Sub(hn::ShiftLeft<2>(pair(2)), pair(1));
  return four_of(hn::Add(hn::Add(hn::ShiftLeft<2>(fifth), fifth), pair(0)));
}

HWY_INLINE Four six_taps_across(Row4 left, Row4 middle, Row4 right) {
  const auto from = [](Row4 low, Row4 high, int skip) {
    return widen(low >> (kSampleBits * skip) | high << (kSampleBits * (4 - skip)));
  };
  const Four taps[6] = {from(left, middle, 2),  from(left, middle, 3),  widen(middle),
                        from(middle, right, 1), from(middle, right, 2), from(middle, right, 3)};
  return six_taps_down(taps);
}

}  // namespace warpenc::simd
