// How hard the kernels try on one picture. The presets set this for each kind of picture.
#pragma once

namespace warpenc {

inline constexpr int kMaxRefs = 4;  // In one list.

// Margins are in 64ths of the best cost so far. Thresholds are costs in bits.
struct Effort {
  // Each pass starts from what the neighbours found in the one before.
  int search_passes = 1;
  int quick_passes = 0;     // Decisions among the search's vectors. They come first.
  int thorough_passes = 1;  // Decisions that search again, in every reference and shape.
  int settle_passes = 0;    // In parallel, after each decision.
  int wavefront = 1;        // Whether a decision ends by settling in order. Intra needs it.

  int first_step = 2;     // Of the first search, in quarter samples.
  int search_rounds = 3;  // At each step size.
  int bi_rounds = 0;      // Of refining one vector of a pair against the other's prediction.
  int bi_partition_rounds = 0;

  int partition_threshold = 60;  // A macroblock that costs less as a whole is not split.
  int uncoded_partition_threshold = 120;
  int quarter_step = 2;
  int split_margin = 68;    // Halves are tried where quarters come this close.
  int measure_margin = 76;  // A mode's true cost is measured where its SATD comes this close.
  int both_transforms = 0;  // While measuring modes. The final coding always tries both.

  int intra_margin = 96;       // Intra is measured where its 16x16 SATD comes this close. 0 for no intra.
  int intra_threshold = 100;   // But not against a macroblock without residual that costs less.
  int intra_type_margin = 65;  // Intra types that come this close are tried again on the true neighbours.
  int intra_4x4 = 0;           // Always on without the 8x8 transform.
  int intra_chain = 160;       // The longest run of intra macroblocks in an inter picture, as a Note counts it.
  int crew = 6;
  int intra_crew = 12;
};

}  // namespace warpenc
