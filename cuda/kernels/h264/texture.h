// What the look of a macroblock's luma says beyond its squared error.
#pragma once

#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// A block's SATD against its own mean.
WARPENC_FN int texture_of(const Block4& block) {
  int sum = 0;
  WARPENC_UNROLL
  for (const uint32_t row : block.row) sum = dot(row, splat(1), sum);
  return satd(block, Block4{}) - sum / 2;
}

// Squared error prefers a smooth picture to texture that is slightly out of place, and the eye does not. So a mode
// also pays for the texture that each quadrant loses. Adding some earns nothing.
WARPENC_FN int lost_texture_cost(auto& team, const CostModel& model, int qp, const MbPixels& source,
                                 const MbPixels& shown) {
  if (model.texture == 0) return 0;
  auto lost = team.map([&](int lane) {
    const int texture = texture_of((lane < kLumaBlocks ? source : shown).block[lane % kLumaBlocks]);
    return lane < kLumaBlocks ? texture : -texture;
  });
  team.sum_across(lost, kOtherHalf | within(4));
  constexpr uint32_t kQuadrants = lanes_from(0, kLumaBlocks, 4);
  return texture_cost(model, team.sum([&](int lane) { return has_bit(kQuadrants, lane) ? greater(lost[lane], 0) : 0; }),
                      qp);
}

// Whether exactly flat blocks lie beside a hard edge, as in masks, plots and text. A camera hardly ever gives that.
WARPENC_FN bool is_drawn(auto& team, const MbPixels& source) {
  constexpr int kHardEdge = 16 * 12;
  const auto textures = team.map([&](int lane) { return lane < kLumaBlocks ? texture_of(source.block[lane]) : 1; });
  return count_bits(team.ballot([&](int lane) { return textures[lane] == 0; })) >= 2 &&
         team.ballot([&](int lane) { return textures[lane] >= kHardEdge; }) != 0;
}

}  // namespace warpenc::h264
