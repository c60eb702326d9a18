// ICC profiles of the kind that cameras, screens and editors embed: a curve for each channel and a matrix (ICC.1,
// annex F).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "encoder/colour/maths.h"

namespace warpenc::colour {

class IccProfile {
 public:
  // Throws EncoderError with WARPENC_ERROR_ARGUMENT and the profile's name, if it is damaged or of another kind.
  explicit IccProfile(std::span<const uint8_t> bytes);

  // Both run from 0 to 1.
  [[nodiscard]] double light_of(int channel, double signal) const;
  [[nodiscard]] const Matrix3& to_xyz() const { return to_xyz_; }

  // Within what 8 bits can show. The many profiles of sRGB differ in their last digits.
  [[nodiscard]] bool is_srgb() const;

  // A table at even steps, or without one (ax + b)^gamma + e from d on, and cx + f below.
  struct Curve {
    std::vector<double> table;
    double gamma = 1, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0;
  };

 private:
  std::array<Curve, 3> curves_;
  Matrix3 to_xyz_{};
};

}  // namespace warpenc::colour
