#include "tests/benchmark/measure/bd_rate.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace warpenc::bench {
namespace {

// Log rate as a function of quality: Fritsch and Butland's piecewise cubic Hermite interpolant.
class Curve {
 public:
  explicit Curve(const std::vector<RatePoint>& points) {
    std::map<double, double> cheapest;
    for (const RatePoint& point : points) {
      double& bytes = cheapest.try_emplace(point.decibels, point.bytes).first->second;
      bytes = std::min(bytes, point.bytes);
    }
    for (const auto& [decibels, bytes] : cheapest) {
      x_.push_back(decibels);
      y_.push_back(std::log(bytes));
    }
  }

  [[nodiscard]] int pieces() const { return static_cast<int>(x_.size()) - 1; }
  [[nodiscard]] double lowest() const { return x_.front(); }
  [[nodiscard]] double highest() const { return x_.back(); }

  [[nodiscard]] double mean(double from, double to) const {
    double area = 0;
    for (int i = 0; i < pieces(); ++i) {
      const double left = std::clamp(from, x_[i], x_[i + 1]);
      const double right = std::clamp(to, x_[i], x_[i + 1]);
      // Simpson's rule is exact for a cubic.
      area += (right - left) / 6 * (value(i, left) + 4 * value(i, (left + right) / 2) + value(i, right));
    }
    return area / (to - from);
  }

 private:
  [[nodiscard]] double step(int piece) const { return x_[piece + 1] - x_[piece]; }
  [[nodiscard]] double secant(int piece) const { return (y_[piece + 1] - y_[piece]) / step(piece); }

  [[nodiscard]] double end_slope(int outer, int inner) const {
    const double parabola = secant(outer) + (secant(outer) - secant(inner)) * step(outer) / (step(outer) + step(inner));
    return std::clamp(parabola, std::min(0.0, 3 * secant(outer)), std::max(0.0, 3 * secant(outer)));
  }

  [[nodiscard]] double slope(int knot) const {
    if (pieces() == 1) return secant(0);
    if (knot == 0) return end_slope(0, 1);
    if (knot == pieces()) return end_slope(knot - 1, knot - 2);
    if (secant(knot - 1) * secant(knot) <= 0) return 0;
    const double before = 2 * step(knot) + step(knot - 1);
    const double after = step(knot) + 2 * step(knot - 1);
    return (before + after) / (before / secant(knot - 1) + after / secant(knot));
  }

  [[nodiscard]] double value(int piece, double x) const {
    const double t = (x - x_[piece]) / step(piece);
    const double bend = (1 - t) * (slope(piece) - secant(piece)) - t * (slope(piece + 1) - secant(piece));
    return y_[piece] + step(piece) * t * (secant(piece) + (1 - t) * bend);
  }

  std::vector<double> x_;
  std::vector<double> y_;
};

}  // namespace

std::optional<double> bd_rate(const std::vector<RatePoint>& anchor, const std::vector<RatePoint>& test) {
  const Curve anchor_curve(anchor);
  const Curve test_curve(test);
  if (anchor_curve.pieces() < 1 || test_curve.pieces() < 1) return std::nullopt;
  const double from = std::max(anchor_curve.lowest(), test_curve.lowest());
  const double to = std::min(anchor_curve.highest(), test_curve.highest());
  if (from >= to) return std::nullopt;
  return 100 * std::expm1(test_curve.mean(from, to) - anchor_curve.mean(from, to));
}

}  // namespace warpenc::bench
