#include "encoder/input/rgb_matrix.h"

#include <cmath>

#include "encoder/colour/spaces.h"

namespace warpenc {
namespace {

int fixed(double weight) {
  return static_cast<int>(std::lround(weight * (1 << RgbMatrix::kBits) / RgbSamples::kWhite));
}

}  // namespace

// Green takes what is left of each row, so that white is exact and grey has no colour.
std::optional<RgbMatrix> rgb_matrix(const Config& config) {
  const Colour& colour = config.colour;
  const auto found = colour::luma_weights(colour.matrix);
  if (!found) return std::nullopt;
  const bool full = colour.full_range.value_or(false);
  const double luma = full ? colour::full_span(config.depth) : 219;
  const double chroma = full ? luma / 2 : 112;
  const int red = fixed(luma * found->red);
  const int blue = fixed(luma * found->blue);
  const int peak = fixed(chroma);
  const int red_in_cb = fixed(chroma * found->red / (1 - found->blue));
  const int blue_in_cr = fixed(chroma * found->blue / (1 - found->red));
  return RgbMatrix{{{red, fixed(luma) - red - blue, blue},
                    {-red_in_cb, red_in_cb - peak, peak},
                    {peak, blue_in_cr - peak, -blue_in_cr}},
                   full ? 0 : 16};
}

}  // namespace warpenc
