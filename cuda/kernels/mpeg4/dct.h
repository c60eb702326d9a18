// The 8x8 DCT, by rows and then by columns.
//
// The standard asks only that the inverse meet IEEE 1180. Ours takes the constants and the rounding of FFmpeg's default
// decoder, so that this decoder never drifts.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc::mpeg4 {

inline constexpr int kCoefficientScale = 8;  // Of the forward transform's results.

// Eight values, `kStep` apart, in place. The constants are 4096 cos(k pi / 16).
template <int kStep, int kShift>
WARPENC_FN void forward_line(int* v) {
  constexpr int kC[8] = {0, 4017, 3784, 3406, 2896, 2276, 1567, 799};
  int sum[4];
  int odd[4];
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    sum[i] = v[i * kStep] + v[(7 - i) * kStep];
    odd[i] = v[i * kStep] - v[(7 - i) * kStep];
  }
  const auto put = [&](int k, int value) { v[k * kStep] = (value + (1 << (kShift - 1))) >> kShift; };
  put(0, kC[4] * (sum[0] + sum[3] + sum[1] + sum[2]));
  put(4, kC[4] * (sum[0] + sum[3] - sum[1] - sum[2]));
  put(2, kC[2] * (sum[0] - sum[3]) + kC[6] * (sum[1] - sum[2]));
  put(6, kC[6] * (sum[0] - sum[3]) - kC[2] * (sum[1] - sum[2]));
  put(1, kC[1] * odd[0] + kC[3] * odd[1] + kC[5] * odd[2] + kC[7] * odd[3]);
  put(3, kC[3] * odd[0] - kC[7] * odd[1] - kC[1] * odd[2] - kC[5] * odd[3]);
  put(5, kC[5] * odd[0] - kC[1] * odd[1] + kC[7] * odd[2] + kC[3] * odd[3]);
  put(7, kC[7] * odd[0] - kC[5] * odd[1] + kC[3] * odd[2] - kC[1] * odd[3]);
}

WARPENC_FN void forward_dct(int (&block)[64]) {
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) forward_line<1, 9>(block + 8 * y);
  WARPENC_UNROLL
  for (int x = 0; x < 8; ++x) forward_line<8, 14>(block + x);
}

// The constants are 2^14.5 cos(k pi / 16), but the fourth is one short.
inline constexpr int kInverseDc = 16383;

template <int kStep, int kShift>
WARPENC_FN void inverse_line(int* v, int bias) {
  constexpr int kC[8] = {0, 22725, 21407, 19266, kInverseDc, 12873, 8867, 4520};
  const auto at = [&](int k) { return v[k * kStep]; };
  const int plus = kC[4] * (at(0) + at(4)) + bias;
  const int minus = kC[4] * (at(0) - at(4)) + bias;
  const int outer = kC[2] * at(2) + kC[6] * at(6);
  const int inner = kC[6] * at(2) - kC[2] * at(6);
  const int even[4] = {plus + outer, minus + inner, minus - inner, plus - outer};
  const int odd[4] = {kC[1] * at(1) + kC[3] * at(3) + kC[5] * at(5) + kC[7] * at(7),
                      kC[3] * at(1) - kC[7] * at(3) - kC[1] * at(5) - kC[5] * at(7),
                      kC[5] * at(1) - kC[1] * at(3) + kC[7] * at(5) + kC[3] * at(7),
                      kC[7] * at(1) - kC[5] * at(3) + kC[3] * at(5) - kC[1] * at(7)};
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i * kStep] = (even[i] + odd[i]) >> kShift;
    v[(7 - i) * kStep] = (even[i] - odd[i]) >> kShift;
  }
}

WARPENC_FN void inverse_dct(int (&block)[64]) {
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    int* row = block + 8 * y;
    // A row of its DC alone is scaled by exactly 8.
    const bool flat = (row[1] | row[2] | row[3] | row[4] | row[5] | row[6] | row[7]) == 0;
    inverse_line<1, 11>(row, flat ? row[0] : 1 << 10);
  }
  WARPENC_UNROLL
  for (int x = 0; x < 8; ++x) inverse_line<8, 20>(block + x, 32 * kInverseDc);
}

}  // namespace warpenc::mpeg4
