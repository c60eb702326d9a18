#include "encoder/settings/kilobits.h"

#include <algorithm>
#include <array>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

struct Bound {
  const char* key;
  double always_believed;  // In kilobits. Recipes name such a value whatever the size: the buffers are level 4.2's.
  double raw_seconds;      // Above that, so much of the uncompressed video. Intra-only masters take a third of it.
};

constexpr std::array kBounds{Bound{"bitrate", 50'000, 0.5}, Bound{"vbv-maxrate", 80'000, 0.5},
                             Bound{"vbv-bufsize", 80'000, 1}, Bound{"vbv-init", 80'000, 1}};
constexpr double kNeverBelieved = 1'000'000;  // No level allows more.
constexpr double kRawBitsPerPixel = 12;

}  // namespace

void check_kilobits(const ValueMap& values, const Config& config) {
  const double raw_kilobits = kRawBitsPerPixel * config.width * config.height / config.frame_seconds() / 1000;
  for (const Bound& bound : kBounds) {
    const auto given = values.find(bound.key);
    if (given == values.end() || given->second.ends_with(kKilobitsSuffix)) continue;
    const auto [num, den] = read_decimal(given->second);
    const double value = static_cast<double>(num) / static_cast<double>(den);
    if (value < kNeverBelieved && value <= std::max(bound.always_believed, bound.raw_seconds * raw_kilobits)) continue;
    throw EncoderError(
        WARPENC_ERROR_SETTING,
        formatted(
            R"({0} "{1}" is too high for {2}x{3}: the unit is 1,000 bits, so use {4}, or "{1}{5}" if it is meant)",
            bound.key, given->second, config.width, config.height, value / 1000, kKilobitsSuffix));
  }
}

}  // namespace warpenc::settings
