// Bits as a function of the QP that rate control chooses.
#pragma once

#include <algorithm>
#include <array>

#include "cuda/kernels/lookahead/assign_qp.h"

namespace warpenc::rate {

struct Curve {
  static constexpr int kPoints = 24;
  // Far past 51: offsets are negative, and beyond the highest QP the kernels drop more and more residual.
  static constexpr double kTopQp = (kPoints - 1) * Census::kBinQps;

  std::array<double, kPoints> bits{};

  static constexpr double qp_of(int point) { return point * Census::kBinQps; }

  [[nodiscard]] double at(double qp) const {
    const double place = std::clamp(qp, 0.0, kTopQp) / Census::kBinQps;
    const int below = std::min(static_cast<int>(place), kPoints - 2);
    return bits[below] + (bits[below + 1] - bits[below]) * (place - below);
  }

  void add(const Curve& other, double weight = 1) {
    for (int i = 0; i < kPoints; ++i) bits[i] += weight * other.bits[i];
  }

  void scale(double factor) {
    for (double& each : bits) each *= factor;
  }

  void cap(double most) {
    for (double& each : bits) each = std::min(each, most);
  }
};

// The lowest QP that `serves`, which all higher ones do too, or else the top.
double lowest_qp(const auto& serves) {
  double low = 0;
  double high = Curve::kTopQp;
  for (int step = 0; step < 13; ++step) (serves((low + high) / 2) ? high : low) = (low + high) / 2;
  return high;
}

}  // namespace warpenc::rate
