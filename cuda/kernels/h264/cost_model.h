// What the kernels believe that syntax costs, and how they trade it against distortion.
//
// A cost is distortion plus lambda times rate, scaled so that an error of one quantiser step costs kStepCost. Lambda
// follows the square of the step, so on this scale a bit costs the same at every QP.
#pragma once

#include "cuda/kernels/core/qp.h"

namespace warpenc::h264 {

inline constexpr int kStepBits = 6;
inline constexpr int kStepCost = 1 << (2 * kStepBits);
inline constexpr int kHugeCost = 1 << 29;

// Rates are in sixteenths of a bit. They start from what CABAC spends, and are then fitted for the best compression.
struct CostModel {
  int lambda = 20;        // The cost of a sixteenth of a bit, in mode decisions.
  int level_lambda = 26;  // The same, in choosing levels.
  int intra_level_lambda = 16;
  int satd_lambda = 50;  // SATD for a bit, in 256ths of a step.

  // Levels. The denser a run of eight coefficients, the more a zero costs and the less any other level.
  int zero = 4;
  int zero_slope = 2;
  int one = 72;
  int one_slope = 4;
  int two = 46;
  int two_slope = 3;
  int first_run_density = 1;
  int rounding = 28;  // Above level 1, in 64ths of a step.
  int block_4x4 = 12;
  int block_8x8 = 16;
  int quadrant_4x4 = 60;
  int chroma_dc = 8;
  int chroma_ac = 8;
  int residual = 88;      // What a macroblock pays for having any.
  int quiet_ssd = 12;     // An 8x8 block with less squared error, in 16ths of a squared step, is not transformed.
  int paying_steps = 56;  // A residual is not priced unless a coefficient is this many 64ths of a step.

  int texture = 0;       // What it costs to lose a step of SATD in original.h, in 64ths of a squared step.
  int rich_texture = 0;  // What is added to that in a macroblock that is as rich in it as foliage.

  // Macroblock types, with the skip flag and an empty coded block pattern.
  int skip = 6;
  int skip_context = 24;  // Less for each skipped neighbour, counted from one.
  int direct = 48;
  int whole = 28;
  int halves = 120;
  int quarters = 180;
  int b_type = 24;
  int bi = 24;
  int ref = 24;
  int intra_in_inter = 144;
  int intra_16x16 = 96;
  int intra_nxn = 80;
  int predicted_mode = 12;
  int other_mode = 76;
  int chroma_mode = 24;

  int probe_scale = 80;  // Intra looks too cheap from the source's neighbours, so its cost is scaled by this, in 64ths.

  // A lossless block with any level, each level of 1 in it, and each doubling of one.
  int bypass_block = 96;
  int bypass_one = 48;
  int bypass_doubling = 40;

  // Chroma's distortion is counted in its own steps, and then weighed. In 256ths, and each the other's inverse.
  int chroma_weight = 256;
  int chroma_price = 256;

  [[nodiscard]] constexpr int cost_of_bits(int bits) const { return 16 * lambda * bits; }
  [[nodiscard]] constexpr int mode_bits(int mode, int predicted) const {
    return mode == predicted ? predicted_mode : other_mode;
  }
  [[nodiscard]] constexpr int weigh_chroma(int cost) const {
    return static_cast<int>(int64_t{cost} * chroma_weight >> 8);
  }
};

// The costs of luma, chroma and texture then add up to less than a huge one.
constexpr int capped_cost(int64_t cost) { return cost < kHugeCost / 4 ? static_cast<int>(cost) : kHugeCost / 4; }

// A sum of squared errors as a cost.
WARPENC_TABLE int32_t kInverseSquaredStep[6] = {165140, 131072, 104032, 82570, 65536, 52016};
WARPENC_FN int distortion_cost(int squared_error, int qp) {
  return capped_cost(int64_t{squared_error} * kInverseSquaredStep[qp % 6] >> (16 - 2 * kStepBits + 2 * (qp / 6)));
}

WARPENC_TABLE int32_t kInverseStep[6] = {104032, 92682, 82570, 73562, 65536, 58386};
WARPENC_FN int texture_cost(int weight, int lost_satd, int qp) {
  return capped_cost(int64_t{lost_satd} * weight * kInverseStep[qp % 6] >> (16 - kExtraBits - kStepBits + qp / 6));
}

WARPENC_FN int satd_lambda(const CostModel& model, int qp) { return satd_lambda_at(qp, model.satd_lambda); }

// Table 8-15.
WARPENC_TABLE uint8_t kHighChromaQp[22] = {29, 30, 31, 32, 32, 33, 34, 34, 35, 35, 36,
                                           36, 37, 37, 37, 38, 38, 38, 39, 39, 39, 39};
WARPENC_FN int chroma_qp(int qp, int offset) {
  const int index = clamp(qp + offset, 0, kMaxQp + kQpOffset);
  return index < 30 + kQpOffset ? index : kHighChromaQp[index - 30 - kQpOffset] + kQpOffset;
}

}  // namespace warpenc::h264
