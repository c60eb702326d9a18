// The constants of the lookahead. Those of a codec are in its kernels' cost_model.h. docs/tools.md says how they were
// fitted.
#pragma once

namespace warpenc {

// QPs are in 256ths, and shares in 64ths.
struct Tuning {
  bool keeps_grain = false;  // Each codec's cost model then makes bits about half as dear, so that small levels stay.

  int fade_in_group = 400;  // The most change of brightness within a group, in sixteenths of a level.
  int b_cost = 56;          // The share of a B-frame's SATD that counts when groups are chosen.

  // From the rate factor to a QP. These make a rate factor give about x264's VMAF.
  int crf_slope = 66;         // QP for each step away from 23, as a share.
  int propagated_crf = 1690;  // To the QP of a P-frame's block that nothing leans on.
  int plain_crf = 640;        // To a P-frame's QP, without propagation.
  int short_keyint = 256;     // Off propagated_crf, for each halving of the keyframe interval below 16.
  int b_offset = 400;         // With propagation, for B-frames that others lean on.
  int leaf_offset = 256;
  int plain_b_offset = 768;  // Without propagation. Each level of the hierarchy adds a QP.
  int plain_i_offset = -768;

  int propagate_strength = 620;  // See the jobs of Propagate, ShapeQp and AssignQp for these.
  int noise = 16;                // In steps.
  int noise_share = 20;
  int bi_share = 60;
  int aq_share = 52;  // Of a QP for each doubling of energy, at an aq-strength of 1.
  int typical_energy = 3000;
  int energy_floor = 200;

  // The temporal filter ignores a neighbour whose error reaches filter_slope shares of a step plus filter_floor
  // sixteenths. See FilterStrength for the others.
  int filter_slope = 35;
  int filter_floor = 32;
  int filter_weight = 56;
  int filter_falloff = 56;
  int filter_sample_share = 16;  // How much a sample's own error counts beside its block's.
  int filter_mean_share = 3;
  int filter_lambda = 145;  // SATD for a bit, in 256ths of a step. High, so that the search does not match noise.
};

}  // namespace warpenc
