#include "encoder/input/rgb_matrix.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpenc {
namespace {

struct LumaWeights {
  int matrix;
  double red;
  double blue;
};

// Table E-5.
constexpr std::array<LumaWeights, 6> kLumaWeights{{{1, 0.2126, 0.0722},
                                                   {4, 0.30, 0.11},
                                                   {5, 0.299, 0.114},
                                                   {6, 0.299, 0.114},
                                                   {7, 0.212, 0.087},
                                                   {9, 0.2627, 0.0593}}};

int fixed(double weight) {
  return static_cast<int>(std::lround(weight * (1 << RgbMatrix::kBits) / RgbSamples::kWhite));
}

}  // namespace

// Green takes what is left of each row, so that white is exact and grey has no colour.
std::optional<RgbMatrix> rgb_matrix(const Colour& colour) {
  const auto* found = std::ranges::find(kLumaWeights, colour.matrix, &LumaWeights::matrix);
  if (found == kLumaWeights.end()) return std::nullopt;
  const bool full = colour.full_range.value_or(false);
  const double luma = full ? 255 : 219;
  const double chroma = full ? 127.5 : 112;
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
