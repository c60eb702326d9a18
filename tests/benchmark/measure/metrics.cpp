#include "tests/benchmark/measure/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace warpenc::bench {
namespace {

constexpr int kCell = 4;
constexpr int kWindowSamples = 4 * kCell * kCell;

// Sums for each column or cell of a band. Separate arrays let the compiler vectorise every loop over them.
struct Moments {
  explicit Moments(size_t count) : a(count), b(count), squares(count), products(count) {}
  std::vector<int> a;
  std::vector<int> b;
  std::vector<int> squares;  // Of both planes.
  std::vector<int> products;
};

void sum_columns(const Plane& a, const Plane& b, int top, int* __restrict sum_a, int* __restrict sum_b,
                 int* __restrict squares, int* __restrict products) {
  const uint8_t* rows_a = a.data + top * a.pitch;
  const uint8_t* rows_b = b.data + top * b.pitch;
  const ptrdiff_t pitch_a = a.pitch;
  const ptrdiff_t pitch_b = b.pitch;
  for (int x = 0, width = a.width; x < width; ++x) {
    sum_a[x] = sum_b[x] = squares[x] = products[x] = 0;
    for (int y = 0; y < kCell; ++y) {
      const int p = rows_a[y * pitch_a + x];
      const int q = rows_b[y * pitch_b + x];
      sum_a[x] += p;
      sum_b[x] += q;
      squares[x] += p * p + q * q;
      products[x] += p * q;
    }
  }
}

void sum_cells(const std::vector<int>& columns, std::vector<int>& cells) {
  for (size_t x = 0; x < cells.size(); ++x) {
    cells[x] = columns[kCell * x] + columns[kCell * x + 1] + columns[kCell * x + 2] + columns[kCell * x + 3];
  }
}

void score_windows(const Moments& upper, const Moments& lower, std::vector<float>& scores) {
  // The stabilisers as FFmpeg scales them, so that the figures can be compared with published ones.
  constexpr float kLuminance = 0.01 * 0.01 * 255 * 255 * kWindowSamples;
  constexpr float kContrast = 0.03 * 0.03 * 255 * 255 * kWindowSamples * (kWindowSamples - 1);
  for (size_t x = 0; x < scores.size(); ++x) {
    const auto window = [&](std::vector<int> Moments::*sums) {
      return (upper.*sums)[x] + (upper.*sums)[x + 1] + (lower.*sums)[x] + (lower.*sums)[x + 1];
    };
    const int a = window(&Moments::a);
    const int b = window(&Moments::b);
    const int variances = kWindowSamples * window(&Moments::squares) - a * a - b * b;  // Below 2^30.
    const int covariance = kWindowSamples * window(&Moments::products) - a * b;
    scores[x] = (2 * a * b + kLuminance) / (a * a + b * b + kLuminance) *
                ((2 * covariance + kContrast) / (variances + kContrast));
  }
}

double decibels(double noise_share) {
  return noise_share > 0 ? std::min(-10 * std::log10(noise_share), kMaxDecibels) : kMaxDecibels;
}

}  // namespace

uint64_t squared_error(const Plane& a, const Plane& b) {
  uint64_t total = 0;
  for (int y = 0; y < a.height; ++y) {
    uint32_t row = 0;  // Holds 66,000 columns of the largest error.
    for (int x = 0; x < a.width; ++x) {
      const auto error = static_cast<int16_t>(a.data[y * a.pitch + x] - b.data[y * b.pitch + x]);
      row += error * error;
    }
    total += row;
  }
  return total;
}

double psnr(double mean_squared_error) { return decibels(mean_squared_error / (255 * 255)); }

double combined_psnr(const std::array<double, 3>& planes) { return (6 * planes[0] + planes[1] + planes[2]) / 8; }

double ssim(const Plane& a, const Plane& b) {
  const int cells_across = a.width / kCell;
  const int bands = a.height / kCell;
  Moments columns(a.width);
  Moments upper(cells_across);
  Moments lower(cells_across);
  std::vector<float> scores(cells_across - 1);
  double total = 0;
  for (int band = 0; band < bands; ++band) {
    std::swap(upper, lower);
    sum_columns(a, b, band * kCell, columns.a.data(), columns.b.data(), columns.squares.data(),
                columns.products.data());
    for (const auto sums : {&Moments::a, &Moments::b, &Moments::squares, &Moments::products}) {
      sum_cells(columns.*sums, lower.*sums);
    }
    if (band == 0) continue;
    score_windows(upper, lower, scores);
    total = std::accumulate(scores.begin(), scores.end(), total);
  }
  return total / ((cells_across - 1) * (bands - 1));
}

double ssim_decibels(double ssim) { return decibels(1 - ssim); }

}  // namespace warpenc::bench
