// The 4x4 and 8x8 transforms with their scans and scaling (clause 8.5).
#pragma once

#include "cuda/kernels/core/zigzag.h"
#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// normAdjust4x4 and normAdjust8x8 (equations 8-315 and 8-318).
constexpr int level_scale_4x4(int qp_rest, int x, int y) {
  constexpr int kScale[6][3] = {{10, 13, 16}, {11, 14, 18}, {13, 16, 20}, {14, 18, 23}, {16, 20, 25}, {18, 23, 29}};
  return kScale[qp_rest][x % 2 + y % 2];
}

constexpr int level_scale_8x8(int qp_rest, int x, int y) {
  constexpr int kScale[6][6] = {{20, 18, 32, 19, 25, 24}, {22, 19, 35, 21, 28, 26}, {26, 23, 42, 24, 33, 31},
                                {28, 25, 45, 26, 35, 33}, {32, 28, 51, 30, 40, 38}, {36, 32, 58, 34, 46, 43}};
  constexpr int kKind[4][4] = {{0, 3, 4, 3}, {3, 1, 5, 1}, {4, 5, 2, 5}, {3, 1, 5, 1}};
  return kScale[qp_rest][kKind[y % 4][x % 4]];
}

struct alignas(8) EightBytes {
  uint8_t at[8];
};

struct InverseTables {
  EightBytes scan_8x8[8];  // By row.
  EightBytes scan_8x8_columns[8];
  EightBytes scale_8x8[6][4];  // By qp % 6 and row % 4.
  EightBytes scale_4x4[6];     // By qp % 6, then the number of odd coordinates.
};

constexpr InverseTables make_inverse_tables() {
  InverseTables tables{};
  for (int i = 0; i < 64; ++i) {
    const int x = i % 8;
    const int y = i / 8;
    tables.scan_8x8[y].at[x] = tables.scan_8x8_columns[x].at[y] = scan_position(8, x, y);
    for (int rest = 0; rest < 6; ++rest) {
      tables.scale_8x8[rest][y % 4].at[x] = level_scale_8x8(rest, x, y);
      tables.scale_4x4[rest].at[x % 2 + y % 2] = level_scale_4x4(rest, x, y);
    }
  }
  return tables;
}

WARPENC_TABLE InverseTables kInverse = make_inverse_tables();

// Coefficients and levels are kept in 16 bits. The largest coefficient is an 8x8 block's DC, 64 * 1023, so deep ones
// are halved. That moves them by at most a quarter of a sample's level.
inline constexpr int kHalvings = kExtraBits / 2;
constexpr int16_t coefficient_of(int value) { return static_cast<int16_t>(value >> kHalvings); }

struct alignas(16) Run {
  int16_t at[8];
};

// Between the two passes of four 8x8 transforms, where the inverse's values have 8 bits more than a sample. The spare
// row keeps the blocks on different banks.
struct TransposeScratch {
  using Value = std::conditional_t<kDepth == 8, int16_t, int32_t>;
  struct alignas(16) Row {
    Value at[8];
  };
  Row rows[4][9];

  static WARPENC_FN Row row_of(const int* v) {
    Row row;
    WARPENC_UNROLL
    for (int i = 0; i < 8; ++i) row.at[i] = static_cast<Value>(v[i]);
    return row;
  }
};

// Writes 16 coefficients in scan order, and returns the DC. With `dc_apart`, its place is left zero.
WARPENC_FN int forward_4x4(const Block4& source, const Block4& prediction, bool dc_apart, int16_t* out) {
  constexpr Taps4 kBasis[4] = {Taps4::of(1, 1, 1, 1), Taps4::of(2, 1, -1, -2), Taps4::of(1, -1, -1, 1),
                               Taps4::of(1, -2, 2, -1)};
  Run runs[2];
  WARPENC_UNROLL
  for (int x = 0; x < 4; ++x) {
    int t[4];
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) {
      t[y] = dot_of_difference(source.row[y], prediction.row[y], kBasis[x]);
    }
    const int column[4] = {t[0] + t[3] + (t[1] + t[2]), 2 * (t[0] - t[3]) + (t[1] - t[2]), t[0] + t[3] - (t[1] + t[2]),
                           t[0] - t[3] - 2 * (t[1] - t[2])};
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) {
      runs[scan_position(4, x, y) / 8].at[scan_position(4, x, y) % 8] = coefficient_of(column[y]);
    }
  }
  const int dc = runs[0].at[0];
  if (dc_apart) runs[0].at[0] = 0;
  store(out, runs[0]);
  store(out + 8, runs[1]);
  return dc;
}

WARPENC_FN void forward_8(int* v) {
  const int s0 = v[0] + v[7], s1 = v[1] + v[6], s2 = v[2] + v[5], s3 = v[3] + v[4];
  const int d0 = v[0] - v[7], d1 = v[1] - v[6], d2 = v[2] - v[5], d3 = v[3] - v[4];
  const int o0 = d1 + d2 + d0 + (d0 >> 1);
  const int o1 = d0 - d3 - d2 - (d2 >> 1);
  const int o2 = d0 + d3 - d1 - (d1 >> 1);
  const int o3 = d1 - d2 + d3 + (d3 >> 1);
  v[0] = s0 + s3 + (s1 + s2);
  v[4] = s0 + s3 - (s1 + s2);
  v[2] = s0 - s3 + ((s1 - s2) >> 1);
  v[6] = ((s0 - s3) >> 1) - (s1 - s2);
  v[1] = o0 + (o3 >> 2);
  v[3] = o1 + (o2 >> 2);
  v[5] = o2 - (o1 >> 2);
  v[7] = (o0 >> 2) - o3;
}

// Transforms four 8x8 blocks into scan order. source(k) and prediction(k) point to block k's four 4x4 blocks.
WARPENC_FN void forward_8x8(auto& team, const auto& source, const auto& prediction, TransposeScratch& scratch,
                            int16_t* out) {
  team.each([&](int lane) {
    const Block4* from = source(lane >> 3) + ((lane >> 1) & 2);
    const Block4* less = prediction(lane >> 3) + ((lane >> 1) & 2);
    int v[8];
    WARPENC_UNROLL
    for (int x = 0; x < 8; ++x) {
      v[x] = sample_of(from[x / 4].row[lane & 3], x % 4) - sample_of(less[x / 4].row[lane & 3], x % 4);
    }
    forward_8(v);
    scratch.rows[lane >> 3][lane & 7] = TransposeScratch::row_of(v);
  });
  team.each([&](int lane) {
    int v[8];
    WARPENC_UNROLL
    for (int y = 0; y < 8; ++y) v[y] = scratch.rows[lane >> 3][y].at[lane & 7];
    forward_8(v);
    const EightBytes scan = kInverse.scan_8x8_columns[lane & 7];
    WARPENC_UNROLL
    for (int y = 0; y < 8; ++y) out[64 * (lane >> 3) + scan.at[y]] = coefficient_of(v[y]);
  });
}

// A stream may not take any value of an inverse transform outside 8 bits more than a sample. Decoders add the rounding
// early, and the 8x8 transform has inner values somewhat larger than its results, so this leaves a margin.
struct RangeCheck {
  static constexpr int kLimit = 28000 << kExtraBits;

  int low = 0;
  int high = 0;

  WARPENC_FN void see(int value) {
    low = lesser(low, value);
    high = greater(high, value);
  }
  [[nodiscard]] WARPENC_FN bool broken() const { return low < -kLimit || high > kLimit; }
};

WARPENC_FN void inverse_4(int& a, int& b, int& c, int& d) {
  const int e0 = a + c, e1 = a - c, e2 = (b >> 1) - d, e3 = b + (d >> 1);
  a = e0 + e3;
  b = e1 + e2;
  c = e1 - e2;
  d = e0 - e3;
}

// Adds a block's residual to `pixels`, and says whether it broke the range. `levels` may be null; `dc` is scaled.
WARPENC_FN bool add_4x4(const int16_t* levels, int dc, int qp, Block4& pixels) {
  int v[4][4] = {};
  if (levels != nullptr) {
    const Run runs[2] = {load<Run>(levels), load<Run>(levels + 8)};
    const EightBytes scale = kInverse.scale_4x4[qp % 6];
    WARPENC_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int at = scan_position(4, i % 4, i / 4);
      v[i / 4][i % 4] = runs[at / 8].at[at % 8] * (scale.at[i % 2 + i / 4 % 2] << (qp / 6));
    }
  }
  v[0][0] += dc;
  RangeCheck range;
  WARPENC_UNROLL
  for (auto& row : v) inverse_4(row[0], row[1], row[2], row[3]);
  WARPENC_UNROLL
  for (int x = 0; x < 4; ++x) inverse_4(v[0][x], v[1][x], v[2][x], v[3][x]);
  WARPENC_UNROLL
  for (int y = 0; y < 4; ++y) {
    const auto sample = [&](int x) {
      range.see(v[y][x]);
      return sample_of(pixels.row[y], x) + ((v[y][x] + 32) >> 6);
    };
    pixels.row[y] = pack_clipped(sample(0), sample(1), sample(2), sample(3));
  }
  return range.broken();
}

WARPENC_FN bool add_one_4x4(auto& team, const int16_t* levels, int qp, Block4& pixels) {
  Lanes<bool> broken{};
  team.each(1, [&](int lane) {
    Block4 samples = pixels;
    broken[lane] = add_4x4(levels, 0, qp, samples);
    pixels = samples;
  });
  return team.get(broken, 0);
}

WARPENC_FN void inverse_8(int* v, RangeCheck& range) {
  const int e0 = v[0] + v[4], e2 = v[0] - v[4], e4 = (v[2] >> 1) - v[6], e6 = v[2] + (v[6] >> 1);
  const int e1 = v[5] - v[3] - v[7] - (v[7] >> 1);
  const int e3 = v[1] + v[7] - v[3] - (v[3] >> 1);
  const int e5 = v[7] - v[1] + v[5] + (v[5] >> 1);
  const int e7 = v[3] + v[5] + v[1] + (v[1] >> 1);
  const int even[4] = {e0 + e6, e2 + e4, e2 - e4, e0 - e6};
  const int odd[4] = {e7 - (e1 >> 2), (e3 >> 2) - e5, e3 + (e5 >> 2), e1 + (e7 >> 2)};
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i] = even[i] + odd[i];
    v[7 - i] = even[i] - odd[i];
    range.see(v[i]);
    range.see(v[7 - i]);
  }
}

// Adds the residuals of those of four 8x8 blocks that have a group in `coded_groups`, and says whether any broke the
// range.
WARPENC_FN bool add_8x8(auto& team, const int16_t* levels, uint32_t coded_groups, int qp, TransposeScratch& scratch,
                        Block4* pixels) {
  const auto coded = [&](int lane) { return ((coded_groups >> (4 * (lane >> 3))) & 15) != 0; };
  auto range = team.map([](int /*lane*/) { return RangeCheck{}; });
  team.each([&](int lane) {
    if (!coded(lane)) return;
    const EightBytes scan = kInverse.scan_8x8[lane & 7];
    const EightBytes scale = kInverse.scale_8x8[qp % 6][lane & 3];
    int v[8];
    WARPENC_UNROLL
    for (int x = 0; x < 8; ++x) v[x] = (levels[64 * (lane >> 3) + scan.at[x]] * (scale.at[x] << (qp / 6)) + 2) >> 2;
    inverse_8(v, range[lane]);
    scratch.rows[lane >> 3][lane & 7] = TransposeScratch::row_of(v);
  });
  team.each([&](int lane) {
    if (!coded(lane)) return;
    int v[8];
    WARPENC_UNROLL
    for (int y = 0; y < 8; ++y) v[y] = scratch.rows[lane >> 3][y].at[lane & 7];
    inverse_8(v, range[lane]);
    Sample* column = reinterpret_cast<Sample*>(pixels + 4 * (lane >> 3) + ((lane >> 2) & 1)) + (lane & 3);
    WARPENC_UNROLL
    for (int y = 0; y < 8; ++y) {
      Sample* sample = column + 32 * (y / 4) + 4 * (y % 4);
      store(sample, static_cast<Sample>(clip_pixel(load<Sample>(sample) + ((v[y] + 32) >> 6))));
    }
  });
  return team.ballot([&](int lane) { return range[lane].broken(); }) != 0;
}

// Row k and column i of the Hadamard matrix of equation 8-320.
constexpr int hadamard_sign(int k, int i) { return has_bit(0xA6C0, 4 * k + i) ? -1 : 1; }

// One output of the 2x2 transform of a chroma plane's DCs, which is its own inverse.
WARPENC_FN int chroma_dc_transform(const int16_t* in, int k) {
  const int across = k & 1 ? -1 : 1;
  return in[0] + across * in[1] + (k & 2 ? -1 : 1) * (in[2] + across * in[3]);
}

// Output (u, v) of the 4x4 transform of the luma DCs, likewise. in(x, y) gives its input.
WARPENC_FN int luma_dc_transform(const auto& in, int u, int v) {
  int sum = 0;
  WARPENC_UNROLL
  for (int i = 0; i < 16; ++i) sum += hadamard_sign(u, i % 4) * hadamard_sign(v, i / 4) * in(i % 4, i / 4);
  return sum;
}

// Clauses 8.5.11.2 and 8.5.10.
WARPENC_FN int scale_chroma_dc(int dc, int qp) { return (dc * (kInverse.scale_4x4[qp % 6].at[0] << (qp / 6))) >> 1; }
WARPENC_FN int scale_luma_dc(int dc, int qp) { return (dc * (kInverse.scale_4x4[qp % 6].at[0] << (qp / 6)) + 2) >> 2; }

}  // namespace warpenc::h264
