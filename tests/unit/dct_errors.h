// The figures of IEEE 1180 for 10,000 blocks from its generator.
#pragma once

namespace warpenc::test {

// "Worst" is over the 64 positions.
struct DctErrors {
  int peak = 0;
  double worst_mean_square = 0;
  double mean_square = 0;
  double worst_mean = 0;
  double mean = 0;
  double forward_peak = 0;  // No part of the standard.
};

// Samples are `sign` times a number from -low to high.
DctErrors measure_dct_errors(int low, int high, int sign);

}  // namespace warpenc::test
