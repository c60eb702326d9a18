// Intra prediction (clause 8.3), from a canvas that holds a macroblock's border and its blocks so far.
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

struct Available {
  bool left;
  bool top;
  bool top_right;
};

WARPENC_FN Available available_to(const FrameJob& job, const MbPlace& mb) {
  return {neighbour_at(job, mb, -1, false) >= 0, neighbour_at(job, mb, 0, true) >= 0,
          neighbour_at(job, mb, 1, true) >= 0};
}

// Numbered as for luma.
enum WholeMode : int { kVertical = 0, kHorizontal = 1, kDc = 2, kPlane = 3 };

inline constexpr int kNoMode = -1;  // Of a block outside the slice.

// Clause 8.3.1.1.
constexpr int predicted_mode(int left, int top) { return lesser(left, top) == kNoMode ? kDc : lesser(left, top); }

struct Canvas {
  static constexpr int kPitch = 36;  // An odd number of words, so that a column spreads over the banks.
  alignas(Row4) Sample samples[(17 + 2 * 9) * kPitch];
  int8_t modes[5][8];  // Of the 4x4 luma blocks, by row and column plus one.

  static constexpr int offset(int plane, int x, int y) {
    return ((plane == 0 ? 1 : 9 + 9 * plane) + y) * kPitch + x + 4;
  }
  [[nodiscard]] WARPENC_FN const Sample* at(int plane, int x, int y) const { return samples + offset(plane, x, y); }

  // Of the luma block at sample (x, y).
  WARPENC_FN int8_t& mode_at(int x, int y) { return modes[y / 4 + 1][x / 4 + 1]; }
  [[nodiscard]] WARPENC_FN int predicted_mode_at(int x, int y) const {
    return predicted_mode(modes[y / 4 + 1][x / 4], modes[y / 4][x / 4 + 1]);
  }
};

// ---- Whole planes: 16x16 luma (clause 8.3.3) and 8x8 chroma (clause 8.3.4) ----

constexpr int chroma_mode_number(int mode) { return mode % 2 == 0 ? 2 - mode : mode; }
constexpr int chroma_mode_bits(const CostModel& model, int mode) { return model.chroma_mode * (mode == kDc ? 1 : 2); }

constexpr bool is_available(int mode, const Available& available) {
  return (available.top || mode == kHorizontal || mode == kDc) && (available.left || mode == kVertical || mode == kDc);
}

constexpr int dc_of(int top_sum, int left_sum, bool top, bool left, int size) {
  if (top && left) return (top_sum + left_sum + size) / (2 * size);
  return top || left ? ((top ? top_sum : left_sum) + size / 2) / size : kMidSample;
}

template <int kSize>
WARPENC_FN int whole_dc(const Sample* origin, const Available& available, int x, int y) {
  constexpr int kSpan = kSize == 16 ? 16 : 4;  // Each chroma block has its own.
  int top_sum = 0;
  int left_sum = 0;
  WARPENC_UNROLL
  for (int i = 0; i < kSpan; ++i) {
    if (i % 4 == 0) top_sum = dot(load<Row4>(origin - Canvas::kPitch + (x & -kSpan) + i), kOnes, top_sum);
    left_sum += origin[((y & -kSpan) + i) * Canvas::kPitch - 1];
  }
  const bool only_top = kSize == 8 && x > y && available.top;
  const bool only_left = kSize == 8 && y > x && available.left;
  return dc_of(top_sum, left_sum, available.top && !only_left, available.left && !only_top, kSpan);
}

template <int kSize>
WARPENC_FN Block4 whole_plane(const Sample* origin, int x, int y) {
  constexpr int kHalf = kSize / 2;
  const auto top = [&](int i) { return origin[i - Canvas::kPitch]; };
  const auto left = [&](int i) { return origin[i * Canvas::kPitch - 1]; };
  int across = 0;
  int down = 0;
  WARPENC_UNROLL
  for (int i = 1; i <= kHalf; ++i) {
    across += i * (top(kHalf - 1 + i) - top(kHalf - 1 - i));
    down += i * (left(kHalf - 1 + i) - left(kHalf - 1 - i));
  }
  across = ((kSize == 16 ? 5 : 34) * across + 32) >> 6;
  down = ((kSize == 16 ? 5 : 34) * down + 32) >> 6;
  int value = 16 * (top(kSize - 1) + left(kSize - 1) + 1) + across * (x + 1 - kHalf) + down * (y + 1 - kHalf);
  Block4 block;
  WARPENC_UNROLL
  for (Row4& row : block.row) {
    row = pack_clipped(value >> 5, (value + across) >> 5, (value + 2 * across) >> 5, (value + 3 * across) >> 5);
    value += down;
  }
  return block;
}

// The 4x4 block at (x, y) of a plane whose first sample on the canvas is `origin`.
template <int kSize>
WARPENC_FN Block4 predict_whole(const Sample* origin, const Available& available, int mode, int x, int y) {
  if (mode == kPlane) return whole_plane<kSize>(origin, x, y);
  const auto left = [&](int i) { return splat(origin[(y + i) * Canvas::kPitch - 1]); };
  if (mode == kHorizontal) return {{left(0), left(1), left(2), left(3)}};
  const Row4 row =
      mode == kVertical ? load<Row4>(origin - Canvas::kPitch + x) : splat(whole_dc<kSize>(origin, available, x, y));
  return {{row, row, row, row}};
}

// ---- Blocks of 4x4 (clause 8.3.1.2) and 8x8 (clause 8.3.2.2) ----
//
// The edge of an n by n block is a line of 3 n + 1 samples: up the left side, the corner, then along the top. Every
// predicted sample is one of those, a mean of two or of three, or the DC. So a mode is a table of places in `Taps`.

inline constexpr int kDirections = 9;

struct Taps {
  static constexpr int kOfTwo = 32;    // Edge samples i and i + 1.
  static constexpr int kOfThree = 64;  // Around edge sample i.
  static constexpr int kMean = 96;
  Sample at[kMean + 4];
};

constexpr int tap_of(int n, int mode, int x, int y) {
  const auto top = [n](int i) { return n + 1 + i; };
  const auto left = [n](int i) { return n - 1 - i; };
  const auto two_or_three = [](int z) { return z % 2 == 0 ? Taps::kOfTwo : Taps::kOfThree; };
  switch (mode) {
    case 0:
      return top(x);
    case 1:
      return left(y);
    case 2:
      return Taps::kMean;
    case 3:
      return Taps::kOfThree + top(x + y + 1);
    case 4:
      return Taps::kOfThree + n + x - y;
    case 5:
      return 2 * x - y < -1 ? Taps::kOfThree + left(y - 2 * x - 2) : two_or_three(y) + top(x - y / 2 - 1);
    case 6:
      return 2 * y - x < -1 ? Taps::kOfThree + top(x - 2 * y - 2) : two_or_three(x) + left(y - x / 2 - x % 2);
    case 7:
      return two_or_three(y) + top(x + y / 2 + y % 2);
    default:
      return x + 2 * y > 2 * n - 3 ? left(n - 1) : two_or_three(x) + left(y + x / 2 + 1);
  }
}

// Sixteen places for each 4x4 mode, then four for each 8x8 mode.
struct TapTables {
  Bytes16 places[5 * kDirections];
};

constexpr TapTables make_tap_tables() {
  TapTables tables{};
  for (int i = 0; i < 5 * kDirections; ++i) {
    const bool small = i < kDirections;
    const int part = small ? 0 : (i - kDirections) % 4;
    for (int k = 0; k < 16; ++k) {
      const int place =
          tap_of(small ? 4 : 8, small ? i : (i - kDirections) / 4, block_x(part) + k % 4, block_y(part) + k / 4);
      tables.places[i].word[k / 4] |= static_cast<uint32_t>(place) << (8 * (k % 4));
    }
  }
  return tables;
}

WARPENC_TABLE TapTables kTapTables = make_tap_tables();

// A bit for each mode that may be used.
constexpr uint32_t available_directions(const Available& available) {
  // By the modes' numbers in Table 8-2.
  constexpr uint32_t kFromNothing = 1 << 2;
  constexpr uint32_t kFromTop = 1 << 0 | 1 << 3 | 1 << 7;
  constexpr uint32_t kFromLeft = 1 << 1 | 1 << 8;
  constexpr uint32_t kFromBoth = 1 << 4 | 1 << 5 | 1 << 6;
  return kFromNothing | (available.top ? kFromTop : 0) | (available.left ? kFromLeft : 0) |
         (available.top && available.left ? kFromBoth : 0);
}

// For the n by n block that starts at luma block `block`.
constexpr Available available_to(const Available& mb, int block, int n) {
  const int x = block_x(block);
  const int y = block_y(block);
  const bool coded_earlier = x + n < 16 && y > 0 && block_at((x + n) / 4, y / 4 - 1) < block;
  return {mb.left || x > 0, mb.top || y > 0, y > 0 ? coded_earlier : x + n < 16 ? mb.top : mb.top_right};
}

// Repeating the last available sample at either end is just what the standard asks for.
template <int kSize>
WARPENC_FN void make_taps(auto& team, const Sample* origin, const Available& available, Taps& taps) {
  constexpr int kLength = 3 * kSize + 1;
  const int low = available.left ? 0 : kSize + 1;
  const int high = !available.top ? kSize - 1 : available.top_right ? 3 * kSize : 2 * kSize;
  const auto raw = [&](int i) {
    i = clamp(i, low, high);
    return i < kSize ? origin[(kSize - 1 - i) * Canvas::kPitch - 1] : origin[i - kSize - 1 - Canvas::kPitch];
  };
  const auto edge = team.map([&](int lane) {
    const int i = lesser(lane, kLength - 1);
    return kSize == 4 ? raw(i) : (raw(i - 1) + 2 * raw(i) + raw(i + 1) + 2) >> 2;
  });
  const int sums = team.sum([&](int lane) {
    return lane < kSize ? edge[lane] : lane > kSize && lane <= 2 * kSize ? edge[lane] << 16 : 0;
  });
  team.each(kLength + 1, [&](int i) { taps.at[i] = static_cast<Sample>(edge[i]); });
  team.each(kLength, [&](int i) {
    const int next = taps.at[i + 1];
    taps.at[Taps::kOfTwo + i] = static_cast<Sample>((edge[i] + next + 1) >> 1);
    taps.at[Taps::kOfThree + i] = static_cast<Sample>((taps.at[greater(i - 1, 0)] + 2 * edge[i] + next + 2) >> 2);
    if (i > 0) return;
    taps.at[Taps::kMean] = static_cast<Sample>(dc_of(sums >> 16, sums & 0xFFFF, available.top, available.left, kSize));
  });
}

// `index` is the mode for 4x4, and 4 mode + part for 8x8.
template <int kSize>
WARPENC_FN Block4 predict_direction(const Taps& taps, int index) {
  const Bytes16 places = kTapTables.places[(kSize == 4 ? 0 : kDirections) + index];
  Block4 block;
  WARPENC_UNROLL
  for (int y = 0; y < 4; ++y) {
    const auto at = [&](int x) { return taps.at[byte_of(places.word[y], x)]; };
    block.row[y] = row_of(at(0), at(1), at(2), at(3));
  }
  return block;
}

}  // namespace warpenc::h264
