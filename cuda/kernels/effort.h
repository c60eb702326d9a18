// How hard the kernels try. The presets set these.
#pragma once

namespace warpenc {

inline constexpr int kMaxRefs = 4;  // In one list.

// Margins are in 64ths of the best cost so far. Thresholds are costs in bits.
struct Effort {
  int search_passes = 1;  // Of whole macroblocks, each starting from the vectors that the neighbours found.
  int decide_passes = 1;
  int anchor_passes = 1;
  int settle_passes = 1;  // In parallel, before the one in a wavefront.
  int search_rounds = 4;  // At each step size.
  int first_step = 4;     // Of the first search, in quarter samples.
  int quarter_step = 2;   // Of the search for 8x8 partitions.
  int bi_partition_rounds = 0;
  int bi_rounds = 0;  // Of refining one vector of a pair against the other's prediction.

  int partitions = 1;
  int still_threshold = 0;       // A macroblock that costs less when skipped is not searched any further.
  int partition_threshold = 60;  // One that costs less as a whole is not split.
  int uncoded_partition_threshold = 120;
  int hurry = 1;
  int revisit_threshold = 0;
  int split_margin = 68;    // Halves are tried where quarters come this close.
  int measure_margin = 76;  // A mode's true cost is measured where its SATD comes this close.
  int both_transforms = 0;  // While measuring modes. The final coding always tries both.

  int intra_margin = 96;       // Intra is measured where its 16x16 SATD comes this close.
  int intra_type_margin = 65;  // Intra types that come this close are tried again on the true neighbours.
  int intra_4x4 = 1;           // 1 for I-frames only, 2 for all. Always on without the 8x8 transform.
  int intra_threshold = 100;
  int filter_radius = 4;
  int filter_depth = 0;
  int intra_chain = 160;
};

}  // namespace warpenc
