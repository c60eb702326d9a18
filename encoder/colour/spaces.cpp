#include "encoder/colour/spaces.h"

#include <algorithm>
#include <cmath>

namespace warpenc::colour {
namespace {

struct Chromaticity {
  double x;
  double y;
};

struct Gamut {
  int primaries;
  Chromaticity channels[3];
  Chromaticity white;
};

constexpr Chromaticity kD65{0.3127, 0.3290};
constexpr Gamut kNarrowGamut{kBt709, {{0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}}, kD65};
constexpr std::array<Gamut, 5> kWideGamuts{{
    {8, {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}}, {0.310, 0.316}},   // Film
    {kBt2020, {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}, kD65},       //
    {10, {{1, 0}, {0, 1}, {0, 0}}, {1.0 / 3, 1.0 / 3}},                      // XYZ
    {11, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}, {0.314, 0.351}},  // DCI-P3
    {12, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}, kD65},            // Display P3
}};

constexpr Vector3 kD50{0.9642, 1, 0.8249};
// From XYZ to the cone responses in which ICC profiles adapt one white to another.
constexpr Matrix3 kBradford{{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};

constexpr double kDisplayGamma = 2.4;  // BT.1886

// BT.2100, Tables 4 and 5.
constexpr double kPqPeakNits = 10000;
constexpr double kPqM1 = 2610.0 / 16384;
constexpr double kPqM2 = 2523.0 / 32;
constexpr double kPqC1 = 3424.0 / 4096;
constexpr double kPqC2 = 2413.0 / 128;
constexpr double kPqC3 = 2392.0 / 128;
constexpr double kHlgA = 0.17883277;
constexpr double kHlgB = 0.28466892;
constexpr double kHlgC = 0.55991073;

Vector3 quotients(const Vector3& a, const Vector3& b) { return {a[0] / b[0], a[1] / b[1], a[2] / b[2]}; }

}  // namespace

std::optional<LumaWeights> luma_weights(int matrix) {
  switch (matrix) {
    case kBt709:
      return LumaWeights{0.2126, 0.0722};
    case 4:
      return LumaWeights{0.30, 0.11};
    case 5:
    case kBt601Matrix:
      return LumaWeights{0.299, 0.114};
    case 7:
      return LumaWeights{0.212, 0.087};
    case kBt2020:
      return LumaWeights{0.2627, 0.0593};
    default:
      return std::nullopt;
  }
}

Matrix3 rgb_to_ycbcr(LumaWeights weights) {
  const auto [red, blue] = weights;
  const double green = 1 - red - blue;
  return product(diagonal({1, 0.5 / (1 - blue), 0.5 / (1 - red)}),
                 Matrix3{{{red, green, blue}, {-red, -green, 1 - blue}, {1 - red, -green, -blue}}});
}

bool is_wide_gamut(int primaries) { return std::ranges::count(kWideGamuts, primaries, &Gamut::primaries) > 0; }

Matrix3 rgb_to_xyz(int primaries) {
  const auto* wide = std::ranges::find(kWideGamuts, primaries, &Gamut::primaries);
  const Gamut& gamut = wide == kWideGamuts.end() ? kNarrowGamut : *wide;
  Matrix3 directions{};
  for (int channel = 0; channel < 3; ++channel) {
    const auto [x, y] = gamut.channels[channel];
    directions[0][channel] = x;
    directions[1][channel] = y;
    directions[2][channel] = 1 - x - y;
  }
  const Vector3 white{gamut.white.x / gamut.white.y, 1, (1 - gamut.white.x - gamut.white.y) / gamut.white.y};
  const Matrix3 to_xyz = product(directions, diagonal(product(inverse(directions), white)));
  const Matrix3 cone_gains = diagonal(quotients(product(kBradford, kD50), product(kBradford, white)));
  return product(product(inverse(kBradford), product(cone_gains, kBradford)), to_xyz);
}

Transfer transfer_of(int code_point) {
  using enum Transfer;
  return code_point == 8 ? kLinear : code_point == 16 ? kPq : code_point == 18 ? kHlg : kSdr;
}

double light_of(Transfer transfer, double signal) {
  switch (transfer) {
    case Transfer::kSdr:
      return power(signal, kDisplayGamma);
    case Transfer::kSrgb:
      return signal <= 0.04045 ? signal / 12.92 : power((signal + 0.055) / 1.055, 2.4);
    case Transfer::kPq: {
      const double root = power(signal, 1 / kPqM2);
      return kPqPeakNits / kWhiteNits * power((root - kPqC1) / (kPqC2 - kPqC3 * root), 1 / kPqM1);
    }
    case Transfer::kHlg:
      return kHlgPeakNits / kWhiteNits *
             (signal <= 0.5 ? signal * signal / 3 : (exponential((signal - kHlgC) / kHlgA) + kHlgB) / 12);
    default:
      return signal;
  }
}

double signal_of(Transfer transfer, double light) {
  switch (transfer) {
    case Transfer::kSdr:
      return power(light, 1 / kDisplayGamma);
    case Transfer::kSrgb:
      return light <= 0.0031308 ? 12.92 * light : 1.055 * power(light, 1 / 2.4) - 0.055;
    case Transfer::kPq: {
      const double root = power(light * kWhiteNits / kPqPeakNits, kPqM1);
      return power((kPqC1 + kPqC2 * root) / (1 + kPqC3 * root), kPqM2);
    }
    case Transfer::kHlg: {
      const double scene = light * kWhiteNits / kHlgPeakNits;
      return scene <= 1.0 / 12 ? std::sqrt(3 * scene) : kHlgA * logarithm(12 * scene - kHlgB) + kHlgC;
    }
    default:
      return light;
  }
}

}  // namespace warpenc::colour
