#include "encoder/colour/maths.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpenc::colour {

// A whole power of two, times the Taylor series of the rest.
double exponential(double x) {
  constexpr double kFarthest = 700;  // Within the range of a double.
  x = std::clamp(x, -kFarthest, kFarthest);
  const double octaves = std::floor(x / std::numbers::ln2);
  const double rest = x - octaves * std::numbers::ln2;
  double sum = 1;
  for (int n = 14; n > 0; --n) sum = 1 + sum * rest / n;
  return std::ldexp(sum, static_cast<int>(octaves));
}

// The exponent, plus the series of 2 artanh((m - 1) / (m + 1)) for the mantissa m.
double logarithm(double x) {
  int octaves = 0;
  const double mantissa = std::frexp(x, &octaves);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int n = 27; n > 0; n -= 2) sum = 1.0 / n + sum * ratio * ratio;
  return 2 * ratio * sum + octaves * std::numbers::ln2;
}

double power(double base, double exponent) { return base > 0 ? exponential(exponent * logarithm(base)) : 0; }

Matrix3 diagonal(const Vector3& entries) { return {{{entries[0], 0, 0}, {0, entries[1], 0}, {0, 0, entries[2]}}}; }

Matrix3 inverse(const Matrix3& matrix) {
  const auto cofactor = [&](int row, int column) {
    const Vector3& upper = matrix[(row + 1) % 3];
    const Vector3& lower = matrix[(row + 2) % 3];
    return upper[(column + 1) % 3] * lower[(column + 2) % 3] - upper[(column + 2) % 3] * lower[(column + 1) % 3];
  };
  const double determinant =
      matrix[0][0] * cofactor(0, 0) + matrix[0][1] * cofactor(0, 1) + matrix[0][2] * cofactor(0, 2);
  Matrix3 result{};
  for (int i = 0; i < 9; ++i) result[i / 3][i % 3] = cofactor(i % 3, i / 3) / determinant;
  return result;
}

Matrix3 product(const Matrix3& left, const Matrix3& right) {
  Matrix3 result{};
  for (int i = 0; i < 9; ++i) {
    for (int k = 0; k < 3; ++k) result[i / 3][i % 3] += left[i / 3][k] * right[k][i % 3];
  }
  return result;
}

Vector3 product(const Matrix3& matrix, const Vector3& vector) {
  Vector3 result{};
  for (int i = 0; i < 9; ++i) result[i / 3] += matrix[i / 3][i % 3] * vector[i % 3];
  return result;
}

}  // namespace warpenc::colour
