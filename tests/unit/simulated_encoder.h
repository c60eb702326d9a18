// Drives rate control with a formula in place of pictures, so that a test can say exactly how far the forecasts are
// off.
#pragma once

#include <vector>

#include "encoder/rate/controller.h"

namespace warpenc::rate {

// Some groups that are alike. Each is 0.2 s of P-frames, and the bits of all halve with every 6 QPs.
struct Scene {
  int groups = 1;
  double difficulty = 1;  // At 1, QP 28 gives 100 kb/s.
  double surprise = 1;    // The true size, as a multiple of the forecast.
  double cliff_qp = 0;    // Below this it is noise that takes ten times the bits, unforeseen.
};

struct Simulation {
  static constexpr double kGroupSeconds = 0.2;

  // In kb/s, over the groups from `first` to `end`.
  [[nodiscard]] double kilobits(size_t first = 0, size_t end = SIZE_MAX) const;

  std::vector<double> qps;  // Of each group, as it was accepted.
  std::vector<double> bits;
  int refusals = 0;
  int repeats = 0;  // Of the ending.
  std::string pass_text;
};

// At 25 frames/s, with this bitrate and a lookahead of a second.
Config simulated_config(int kilobits);

Simulation simulate(const Config& config, const std::vector<Scene>& scenes);

}  // namespace warpenc::rate
