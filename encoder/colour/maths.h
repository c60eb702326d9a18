// The arithmetic of colour. It uses only operations that IEEE 754 rounds exactly, since libm's last bits differ between
// machines and the tables made with it decide the stream's bytes.
#pragma once

#include <array>

namespace warpenc::colour {

double exponential(double x);
double logarithm(double x);                  // Natural. `x` must be positive.
double power(double base, double exponent);  // 0 where the base is not positive.

using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;  // By rows.

Matrix3 diagonal(const Vector3& entries);
Matrix3 inverse(const Matrix3& matrix);
Matrix3 product(const Matrix3& left, const Matrix3& right);
Vector3 product(const Matrix3& matrix, const Vector3& vector);

}  // namespace warpenc::colour
