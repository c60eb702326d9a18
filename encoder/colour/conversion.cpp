#include "encoder/colour/conversion.h"

#include <algorithm>
#include <cmath>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/colour/icc_profile.h"
#include "encoder/colour/spaces.h"

namespace warpenc::colour {
namespace {

constexpr double kLeastPeakNits = 1000;  // Most HDR is graded to this, and HLG is defined for it.
constexpr double kToneKnee = 0.3;        // Of SDR's white. Darker tones, such as faces, pass unchanged.

// One side of a conversion, with nothing left unspecified.
struct Space {
  int primaries;
  Transfer transfer;
  int matrix;
  bool full_range;
};

struct Route {
  Space from;
  Space to;
  std::optional<IccProfile> profile;  // In place of the primaries and transfer of `from`.

  [[nodiscard]] bool needs_light() const {
    const bool is_wide = is_wide_gamut(from.primaries) || is_wide_gamut(to.primaries);
    return profile || from.transfer != to.transfer || (is_wide && from.primaries != to.primaries);
  }
  [[nodiscard]] bool needs_rgb() const {
    const bool same_weights = luma_weights(from.matrix) && luma_weights(from.matrix) == luma_weights(to.matrix);
    return needs_light() || (from.matrix != to.matrix && !same_weights);
  }
};

Space space_of(const Colour& tags) {
  Space space{tags.primaries, transfer_of(tags.transfer), tags.matrix, tags.full_range.value_or(false)};
  for (int* tag : {&space.primaries, &space.matrix}) {
    if (*tag == kUnspecified && is_hdr(space.transfer)) *tag = kBt2020;
  }
  return space;
}

// What players take a stream for that names no matrix.
int assumed_matrix(const Config& config) {
  const bool is_hd = config.width >= 1280 || config.height > 576;
  return is_hd && !config.codec->always_bt601 ? kBt709 : kBt601Matrix;
}

Route route_of(const Source& source, const Config& config) {
  Route route{space_of(source.tags), space_of(config.colour), std::nullopt};
  // What the source leaves unspecified is taken to be as in the stream, so that it is left alone.
  if (route.to.matrix == kUnspecified) route.to.matrix = assumed_matrix(config);
  if (route.from.matrix == kUnspecified) route.from.matrix = route.to.matrix;
  if (route.from.primaries == kUnspecified) route.from.primaries = route.to.primaries;
  const bool has_profile = !source.icc_profile.empty() && !config.keep_colour && !is_hdr(route.from.transfer);
  // Ordinary images are sRGB, and pass for video as they are. So renders and images with a profile become sRGB too.
  if (route.to.transfer == Transfer::kSdr && (has_profile || route.from.transfer == Transfer::kLinear))
    route.to.transfer = Transfer::kSrgb;
  if (has_profile) {
    route.profile.emplace(source.icc_profile);
    if (route.to.transfer == Transfer::kSrgb && !is_wide_gamut(route.to.primaries) && route.profile->is_srgb()) {
      route.profile.reset();
      route.from.primaries = route.to.primaries;
      route.from.transfer = route.to.transfer;
    }
  }
  for (const int matrix : {route.from.matrix, route.to.matrix}) {
    if (luma_weights(matrix) || !route.needs_rgb()) continue;
    constexpr std::array kNames{"ycgco",
                                "",
                                "bt2020c",
                                "smpte2085",
                                "chroma-derived-nc",
                                "chroma-derived-c",
                                "ictcp",
                                "the IPT of Dolby Vision profile 5"};  // From 8.
    throw EncoderError(
        WARPENC_ERROR_ARGUMENT,
        formatted("the colour matrix {} ({}) cannot be converted: convert the video to bt2020nc or bt709, or set "
                  "keep-color",
                  matrix, matrix >= 8 && matrix - 8 < std::ssize(kNames) ? kNames[matrix - 8] : "unknown"));
  }
  return route;
}

// Where the kernel's samples have black and no colour, and how far they reach from there.
struct Levels {
  Vector3 zero;
  Vector3 span;
};

Levels levels_of(bool full_range, int depth) {
  constexpr double kLevel = 256;
  if (!full_range) return {{16 * kLevel, 128 * kLevel, 128 * kLevel}, {219 * kLevel, 224 * kLevel, 224 * kLevel}};
  const double top = full_span(depth) * kLevel;
  return {{0, 128 * kLevel, 128 * kLevel}, {top, top, top}};
}

constexpr Levels kUnitLevels{{0, 0, 0}, {1, 1, 1}};
constexpr Levels kSignalLevels{{0, 0, 0}, {LightPath::kSignalOne, LightPath::kSignalOne, LightPath::kSignalOne}};

// `matrix` works on values that are 0 at their zero and 1 a span above it.
AffineMap affine_map(const Levels& in, const Matrix3& matrix, const Levels& out) {
  const Matrix3 weights = product(diagonal(out.span), product(matrix, inverse(diagonal(in.span))));
  const Vector3 zero = product(weights, in.zero);
  AffineMap map{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      map.weights[row][column] = static_cast<int>(std::lround(weights[row][column] * (1 << AffineMap::kBits)));
    map.offsets[row] = static_cast<int>(std::lround(out.zero[row] - zero[row]));
  }
  return map;
}

// `function` works on values of which 1 is `input_one` in the kernel, and gives those of which 1 is `output_one`.
void tabulate(OctaveCurve& curve, double input_one, double output_one, const auto& function) {
  for (int knot = 0; knot < OctaveCurve::kKnots; ++knot) {
    const double value = function(OctaveCurve::input_at(knot) / input_one) * output_one;
    curve.values[knot] = static_cast<int32_t>(std::lround(std::clamp<double>(value, 0, OctaveCurve::kMost)));
  }
}

void tabulate(LightPath::Gain& gain, LightPath::Gain::Key key, const auto& function) {
  gain.key = key;
  tabulate(gain.curve, LightPath::kWhite, 1 << LightPath::kGainBits, function);
}

// The identity up to the knee, and then the hyperbola that leaves it with the same slope and reaches white at the
// peak: a Moebius curve.
double tone_mapped(double light, double peak) {
  const double above = std::min(light, peak) - kToneKnee;
  const double bend = 1 / (1 - kToneKnee) - 1 / (peak - kToneKnee);
  return above <= 0 ? light : kToneKnee + above / (1 + bend * above);
}

void plan_gains(const Route& route, int peak_nits, LightPath& path) {
  using Key = LightPath::Gain::Key;
  const auto system_gain = [](double gamma) {
    return [gamma](double luminance) { return power(luminance * kWhiteNits / kHlgPeakNits, gamma - 1); };
  };
  const bool from_hlg = route.from.transfer == Transfer::kHlg;
  if (from_hlg) tabulate(path.source_gain, Key::kLuminance, system_gain(kHlgSystemGamma));
  if (route.to.transfer == Transfer::kHlg) {
    tabulate(path.target_gain, Key::kLuminance, system_gain(1 / kHlgSystemGamma));
  } else if (is_hdr(route.from.transfer) && !is_hdr(route.to.transfer)) {
    const double peak = (from_hlg ? kHlgPeakNits : std::max<double>(peak_nits, kLeastPeakNits)) / kWhiteNits;
    tabulate(path.target_gain, Key::kBrightestChannel,
             [peak](double light) { return light > 0 ? tone_mapped(light, peak) / light : 1; });
  }
}

std::unique_ptr<LightPath> plan_light(const Route& route, int peak_nits, const Levels& out) {
  auto path = std::make_unique<LightPath>();
  for (int channel = 0; channel < 3; ++channel) {
    tabulate(path->to_light[channel], LightPath::kSignalOne, LightPath::kWhite, [&](double signal) {
      signal = std::min(signal, 1.0);
      return route.profile ? route.profile->light_of(channel, signal) : light_of(route.from.transfer, signal);
    });
  }
  const Matrix3 to_xyz = route.profile ? route.profile->to_xyz() : rgb_to_xyz(route.from.primaries);
  path->gamut = affine_map(kUnitLevels, product(inverse(rgb_to_xyz(route.to.primaries)), to_xyz), kUnitLevels);
  plan_gains(route, peak_nits, *path);
  tabulate(path->to_signal, LightPath::kWhite, LightPath::kSignalOne,
           [&](double light) { return std::min(signal_of(route.to.transfer, light), 1.0); });
  path->to_ycbcr = affine_map(kSignalLevels, rgb_to_ycbcr(*luma_weights(route.to.matrix)), out);
  return path;
}

}  // namespace

void check_convertible(const Source& source, const Config& config) {
  const Route route = route_of(source, config);
  if (!config.lossless) return;
  if (bits_of(source.depth) > config.depth) {
    throw EncoderError(WARPENC_ERROR_ARGUMENT,
                       "the frame has 10 bits, and a lossless stream of 8 cannot hold them: set output-depth to 10");
  }
  if (route.needs_rgb() || route.from.full_range != route.to.full_range) {
    throw EncoderError(WARPENC_ERROR_ARGUMENT,
                       "the frame's colour is not the stream's, and converting it would not be lossless: give the "
                       "stream the frame's colour, or use a crf");
  }
}

std::optional<Conversion> plan_conversion(const Source& source, const Config& config) {
  const Route route = route_of(source, config);
  const Levels in = levels_of(route.from.full_range, bits_of(source.depth));
  const Levels out = levels_of(route.to.full_range, config.depth);
  if (!route.needs_rgb()) {
    // Deep samples always pass the kernel, which aligns them and cuts them to their range.
    const bool has_8_bits = source.depth == SampleDepth::k8 && config.depth == 8;
    if (has_8_bits && route.from.full_range == route.to.full_range) return std::nullopt;
    return Conversion{affine_map(in, diagonal({1, 1, 1}), out), nullptr};
  }
  const Matrix3 to_rgb = inverse(rgb_to_ycbcr(*luma_weights(route.from.matrix)));
  if (route.needs_light())
    return Conversion{affine_map(in, to_rgb, kSignalLevels), plan_light(route, source.peak_nits, out)};
  return Conversion{affine_map(in, product(rgb_to_ycbcr(*luma_weights(route.to.matrix)), to_rgb), out), nullptr};
}

}  // namespace warpenc::colour
