// Picture quality, by the definitions of FFmpeg's psnr and ssim filters.
#pragma once

#include <array>
#include <cstdint>

#include "tests/benchmark/measure/clip.h"

namespace warpenc::bench {

// What equal pictures score, in place of infinity.
inline constexpr double kMaxDecibels = 100;

uint64_t squared_error(const Plane& a, const Plane& b);

double psnr(double mean_squared_error, int depth);

// (6 Y + U + V) / 8
double combined_psnr(const std::array<double, 3>& planes);

// The mean over 8x8 windows that lie 4 samples apart. The planes are at least 8x8.
double ssim(const Plane& a, const Plane& b);

double ssim_decibels(double ssim);

}  // namespace warpenc::bench
