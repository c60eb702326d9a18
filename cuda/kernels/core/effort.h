// How hard the kernels try on one picture. The presets raise this, for each kind of picture.
#pragma once

namespace warpenc {

inline constexpr int kMaxRefs = 4;  // In one list.

// Margins are in 64ths of the best cost so far. Thresholds are costs in bits.
struct Effort {
  // Each pass starts from what the neighbours found in the one before.
  int search_passes = 1;
  int quick_passes = 1;           // Decisions among the search's vectors. They come first.
  int thorough_passes = 0;        // Decisions that search again, in every reference and shape.
  int settle_passes = 1;          // MPEG-4's, after each decision.
  bool settle_ahead = false;      // Whether settling first measures a residual for what the estimate infers.
  bool tries_predictors = false;  // Whether it tries, in B-frames, vectors that are cheap to send.
  int deepen_threshold = 0;       // A lone quick decision that costs this much is made again thoroughly. 0 for none.

  int search_trials = 2;       // Starting points, up to 8.
  int trial_threshold = 60;    // After one that costs less, no more are tried.
  int search_threshold = 300;  // One that costs less is not refined.

  int first_step = 1;     // Of the first search, in quarter samples.
  int search_rounds = 2;  // At each step size.
  int bi_rounds = 0;      // Of refining one vector of a pair against the other's prediction.
  int bi_partition_rounds = 0;
  int delta_rounds = 0;  // Of refining the delta of MPEG-4's direct mode.

  int partition_threshold = 60;  // A macroblock that costs less as a whole is not split.
  int uncoded_partition_threshold = 120;
  int quarter_step = 2;
  int split_margin = 68;    // Halves are tried where quarters come this close.
  int measure_margin = 64;  // A mode's true cost is measured where its SATD comes this close.
  int quick_margin = 64;    // The same in a quick decision, by its cost without a residual.
  // MPEG-4 transforms no block with less energy than this many of the smallest useful coefficient.
  int quiet_energy = 2;
  bool both_transforms = false;  // While measuring modes. The final coding always tries both.

  int intra_margin = 0;        // Intra is measured where its 16x16 SATD comes this close. 0 for no intra.
  int coarse_margin = 40;      // And the lookahead's, which is of a quarter of the samples.
  int intra_threshold = 100;   // But not against a macroblock without residual that costs less.
  int intra_slack = 64;        // A probe ends once it has fallen behind by this share of the inter cost.
  int intra_type_margin = 64;  // Intra types that come this close are tried again on the true neighbours.
  // Smaller blocks are not tried against an inter macroblock that costs less, or in an I-frame against larger ones.
  int intra_8x8_threshold = 0;
  int intra_4x4_threshold = 150;
  bool intra_4x4 = false;  // Always on without the 8x8 transform.
  int intra_chain = 160;   // The run of intra macroblocks in an inter picture, as a Note counts it, from which
  int chain_penalty = 64;  // one must be this many 64ths cheaper than inter. At 64, no run is longer.
};

}  // namespace warpenc
