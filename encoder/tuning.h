// The constants that shape decisions, apart from effort. They were fitted by the method of docs/benchmark.md.
#pragma once

#include "cuda/kernels/h264/cost_model.h"

namespace warpenc {

// QPs are in 256ths.
struct Tuning {
  h264::CostModel model;

  int b_cost = 44;  // A B-frame's SATD against a P-frame's, in 64ths, when groups are chosen.

  int propagated_crf = 1950;  // From the rate factor to the QP of a block that nothing leans on.
  int plain_crf = 512;        // To a P-frame's QP, without propagation.
  int propagate_strength = 620;
  int intra_offset = 0;
  int b_offset = 400;
  int leaf_offset = 256;
  int aq_gain = 64;
  int energy_floor = 128;
  int hysteresis = 448;
  int noise = 24;
  int blend = 20;
  int bi_share = 56;

  int filter_weight = 56;

  int filter_falloff = 56;
  int filter_slope = 36;
  int filter_floor = 32;
  int filter_sample_share = 16;
  int filter_lambda = 145;
};

}  // namespace warpenc
