#include "tests/benchmark/measure/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

namespace warpenc::bench {
namespace {

constexpr int kCell = 4;
constexpr int kWindowSamples = 4 * kCell * kCell;

// A mapped file's words need not be aligned.
template <class Sample>
int sample_at(const uint8_t* row, int x) {
  Sample sample;
  std::memcpy(&sample, row + sizeof sample * x, sizeof sample);
  return sample;
}

// Sums for each column or cell of a band. Separate arrays let the compiler vectorise every loop over them.
struct Moments {
  explicit Moments(size_t count) : a(count), b(count), squares(count), products(count) {}
  std::vector<int> a;
  std::vector<int> b;
  std::vector<int> squares;  // Of both planes.
  std::vector<int> products;
};

template <class Sample>
void sum_columns(const Plane& a, const Plane& b, int top, int* __restrict sum_a, int* __restrict sum_b,
                 int* __restrict squares, int* __restrict products) {
  const uint8_t* rows_a = a.data + top * a.pitch;
  const uint8_t* rows_b = b.data + top * b.pitch;
  const ptrdiff_t pitch_a = a.pitch;
  const ptrdiff_t pitch_b = b.pitch;
  for (int x = 0, width = a.width; x < width; ++x) {
    sum_a[x] = sum_b[x] = squares[x] = products[x] = 0;
    for (int y = 0; y < kCell; ++y) {
      const int p = sample_at<Sample>(rows_a + y * pitch_a, x);
      const int q = sample_at<Sample>(rows_b + y * pitch_b, x);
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

// A `Sum` holds a window's variances, which are below 2^30 at 8 bits.
template <class Sum>
void score_windows(const Moments& upper, const Moments& lower, float peak, std::vector<float>& scores) {
  // The stabilisers as FFmpeg scales them, so that the figures can be compared with published ones.
  const float luminance = 0.01F * 0.01F * peak * peak * kWindowSamples;
  const float contrast = 0.03F * 0.03F * peak * peak * kWindowSamples * (kWindowSamples - 1);
  for (size_t x = 0; x < scores.size(); ++x) {
    const auto window = [&](std::vector<int> Moments::*sums) -> Sum {
      return (upper.*sums)[x] + (upper.*sums)[x + 1] + (lower.*sums)[x] + (lower.*sums)[x + 1];
    };
    const Sum a = window(&Moments::a);
    const Sum b = window(&Moments::b);
    const Sum variances = kWindowSamples * window(&Moments::squares) - a * a - b * b;
    const Sum covariance = kWindowSamples * window(&Moments::products) - a * b;
    scores[x] =
        (2 * a * b + luminance) / (a * a + b * b + luminance) * ((2 * covariance + contrast) / (variances + contrast));
  }
}

double decibels(double noise_share) {
  return noise_share > 0 ? std::min(-10 * std::log10(noise_share), kMaxDecibels) : kMaxDecibels;
}

template <class Sample, class Sum>
uint64_t squared_error_of(const Plane& a, const Plane& b) {
  uint64_t total = 0;
  for (int y = 0; y < a.height; ++y) {
    Sum row = 0;
    for (int x = 0; x < a.width; ++x) {
      const auto error =
          static_cast<int16_t>(sample_at<Sample>(a.data + y * a.pitch, x) - sample_at<Sample>(b.data + y * b.pitch, x));
      row += error * error;
    }
    total += row;
  }
  return total;
}

int peak_of(int depth) { return (1 << depth) - 1; }

}  // namespace

// At 8 bits, 32 hold 66,000 columns of the largest error.
uint64_t squared_error(const Plane& a, const Plane& b) {
  return a.depth == 8 ? squared_error_of<uint8_t, uint32_t>(a, b) : squared_error_of<uint16_t, uint64_t>(a, b);
}

double psnr(double mean_squared_error, int depth) {
  return decibels(mean_squared_error / (peak_of(depth) * peak_of(depth)));
}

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
    (a.depth == 8 ? sum_columns<uint8_t> : sum_columns<uint16_t>)(a, b, band * kCell, columns.a.data(),
                                                                  columns.b.data(), columns.squares.data(),
                                                                  columns.products.data());
    for (const auto sums : {&Moments::a, &Moments::b, &Moments::squares, &Moments::products}) {
      sum_cells(columns.*sums, lower.*sums);
    }
    if (band == 0) continue;
    (a.depth == 8 ? score_windows<int> : score_windows<int64_t>)(upper, lower, static_cast<float>(peak_of(a.depth)),
                                                                 scores);
    total = std::accumulate(scores.begin(), scores.end(), total);
  }
  return total / ((cells_across - 1) * (bands - 1));
}

double ssim_decibels(double ssim) { return decibels(1 - ssim); }

}  // namespace warpenc::bench
