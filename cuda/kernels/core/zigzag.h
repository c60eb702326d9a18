// The order in which both codecs send a block's coefficients.
#pragma once

namespace warpenc {

// Where the sample at (x, y) of an n by n block comes in the zig-zag scan.
constexpr int scan_position(int n, int x, int y) {
  const int diagonal = x + y;
  const int along = diagonal % 2 == 0 ? x : y;
  if (diagonal < n) return diagonal * (diagonal + 1) / 2 + along;
  const int left = 2 * n - 1 - diagonal;
  return n * n - left * (left + 1) / 2 + along - (diagonal - n + 1);
}

}  // namespace warpenc
