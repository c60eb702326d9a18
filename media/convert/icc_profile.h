// The colours that an ICC profile of curves and a matrix describes (ICC.1:2010). Cameras, screens and editors write
// those.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace warpenc::media {

// From a sample to linear light, both from 0 to 1.
using Curve = std::function<double(double)>;
using ColourMatrix = std::array<std::array<double, 3>, 3>;

struct IccProfile {
  std::array<Curve, 3> curves;
  ColourMatrix to_srgb;  // Between linear values.

  // As near as makes no difference to the eye.
  [[nodiscard]] bool is_srgb() const;
};

inline constexpr ColourMatrix kSameColours{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

double srgb_from_linear(double light);

// Throws for any other kind of profile. `owner` is the name of the file, for that message.
IccProfile read_icc_profile(std::span<const uint8_t> bytes, const std::string& owner);

}  // namespace warpenc::media
