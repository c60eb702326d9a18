#include "tests/unit/dct_errors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cuda/kernels/mpeg4/dct.h"

namespace warpenc::test {
namespace {

constexpr int kBlocks = 10'000;

using Block = std::array<double, 64>;

Block exact_transform(const int (&values)[64], bool inverse) {
  static const Block kBasis = [] {
    Block basis;
    for (int k = 0; k < 8; ++k) {
      for (int x = 0; x < 8; ++x)
        basis[8 * k + x] = std::cos((2 * x + 1) * k * std::numbers::pi / 16) / (k == 0 ? std::sqrt(8) : 2);
    }
    return basis;
  }();
  Block block;
  std::ranges::copy(values, block.begin());
  for (int pass = 0; pass < 2; ++pass) {  // Each transposes.
    Block out{};
    for (int i = 0; i < 64; ++i) {
      for (int j = 0; j < 8; ++j) out[i] += block[8 * (i % 8) + j] * kBasis[inverse ? 8 * j + i / 8 : i / 8 * 8 + j];
    }
    block = out;
  }
  return block;
}

int nearest(double value, int limit) { return clamp(static_cast<int>(std::floor(value + 0.5)), -limit, limit - 1); }

}  // namespace

DctErrors measure_dct_errors(int low, int high, int sign) {
  DctErrors errors;
  Block sums{};
  Block squares{};
  uint32_t state = 1;
  for (int count = 0; count < kBlocks; ++count) {
    int block[64];
    for (int& sample : block) {
      state = state * 1103515245 + 12345;
      sample = sign * (static_cast<int>((state & 0x7FFFFFFE) / double{0x7FFFFFFF} * (low + high + 1)) - low);
    }
    const Block coefficients = exact_transform(block, false);
    mpeg4::forward_dct(block);
    for (int i = 0; i < 64; ++i) {
      errors.forward_peak =
          std::max(errors.forward_peak, std::abs(block[i] / double{mpeg4::kCoefficientScale} - coefficients[i]));
      block[i] = nearest(coefficients[i], 2048);
    }
    const Block samples = exact_transform(block, true);
    mpeg4::inverse_dct(block);
    for (int i = 0; i < 64; ++i) {
      const int error = clamp(block[i], -256, 255) - nearest(samples[i], 256);
      errors.peak = std::max(errors.peak, magnitude(error));
      sums[i] += error;
      squares[i] += error * error;
    }
  }
  for (int i = 0; i < 64; ++i) {
    errors.worst_mean_square = std::max(errors.worst_mean_square, squares[i] / kBlocks);
    errors.worst_mean = std::max(errors.worst_mean, std::abs(sums[i]) / kBlocks);
    errors.mean_square += squares[i] / (64 * kBlocks);
    errors.mean += sums[i] / (64 * kBlocks);
  }
  errors.mean = std::abs(errors.mean);
  return errors;
}

}  // namespace warpenc::test
