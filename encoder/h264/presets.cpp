#include "encoder/h264/presets.h"

#include <algorithm>
#include <utility>

#include "encoder/h264/profile.h"

namespace warpenc::h264 {
namespace {

// Each step of the ladder adds to the one before it.

// As with x264, people choose this for a stream that every decoder takes, and for packets that wait for no later frame.
void start_ultrafast(Config& config) {
  config.profile = kHigh;  // Until fit() finds that a lower one has the tools.
  config.bframes = 0;
  config.lookahead = 0;
  config.propagate = false;
  config.scenecut = 0;
  config.transform_8x8 = false;
  config.cabac = false;
  config.deblock = false;
  config.weighted_p = false;
  config.adaptive_groups = false;
  config.temporal_filter = false;
  config.slice_mbs = 2000;  // Slices and bands shorten the wavefronts, which are most of what is left.
  config.band = 48;
  Efforts& efforts = config.efforts;
  efforts.anchor.intra_margin = 64;
  efforts.anchor.intra_chain = 24;
}

void for_inter(Efforts& efforts, const auto& change) {
  for (Effort* effort : {&efforts.anchor, &efforts.b, &efforts.leaf}) change(*effort);
}

void add_superfast(Config& config) {
  config.bframes = 15;
  config.lookahead = 15;
  config.propagate = true;
  config.scenecut = 40;
  config.transform_8x8 = true;
  config.cabac = true;
  config.deblock = true;
  config.slice_mbs = 0;
  config.band = 0;
}

void add_veryfast(Config& config) {
  config.weighted_p = true;
  Efforts& efforts = config.efforts;
  efforts.intra.intra_4x4 = true;
  efforts.intra.intra_4x4_threshold = 250;
  efforts.anchor.intra_margin = 88;
  efforts.anchor.intra_chain = 64;
  efforts.anchor.intra_slack = 8;
  efforts.anchor.first_step = 2;
  efforts.b.search_threshold = efforts.leaf.search_threshold = 400;
  for_inter(efforts, [](Effort& effort) { effort.search_trials = 8; });
}

void add_faster(Config& config) {
  config.adaptive_groups = true;
  config.temporal_filter = true;
  Efforts& efforts = config.efforts;
  efforts.anchor.quick_passes = 0;
  efforts.anchor.thorough_passes = 1;
  efforts.anchor.intra_margin = 96;
  efforts.b.tries_predictors = efforts.leaf.tries_predictors = true;
  for_inter(efforts, [](Effort& effort) {
    effort.search_threshold = 100;
    effort.measure_margin = 70;
    effort.quick_margin = 96;
  });
}

void add_medium(Config& config) {
  Efforts& efforts = config.efforts;
  config.refs = 2;
  config.lookahead = 30;
  efforts.filter_radius = 4;
  efforts.b.deepen_threshold = 140;
  efforts.leaf.deepen_threshold = 200;
  for_inter(efforts, [](Effort& effort) {
    effort.measure_margin = 76;
    effort.partition_threshold = 100;
    effort.split_margin = 62;
    effort.quarter_step = 1;
    effort.intra_margin = 140;
    effort.intra_slack = 8;
    effort.intra_8x8_threshold = 60;
    effort.intra_4x4 = true;
    effort.intra_4x4_threshold = 400;
    effort.intra_chain = 160;
    effort.chain_penalty = 12;
  });
  efforts.b.intra_4x4_threshold = efforts.leaf.intra_4x4_threshold = 250;
  efforts.anchor.intra_threshold = efforts.b.intra_threshold = 30;
  efforts.leaf.intra_threshold = 100;
  efforts.leaf.intra_8x8_threshold = 110;  // In references, this much would make fast blur blocky.
  efforts.anchor.trial_threshold = 200;
  efforts.leaf.trial_threshold = 150;
  efforts.leaf.search_threshold = 160;
}

void add_slow(Config& config) {
  config.efforts.coarse_rounds = 2;
  config.efforts.intra.intra_4x4_threshold = 100;
  for_inter(config.efforts, [](Effort& effort) {
    effort.search_passes = 2;
    effort.search_threshold = 100;
    effort.search_rounds = 3;
    effort.quick_passes = 1;
    effort.thorough_passes = 1;
    effort.deepen_threshold = 0;
    effort.settle_ahead = true;
    effort.partition_threshold = 60;
    effort.first_step = 2;
    effort.split_margin = 68;
    effort.quarter_step = 2;
    effort.intra_threshold = 18;
    effort.intra_slack = 16;
    effort.intra_8x8_threshold = 30;
    effort.intra_4x4_threshold = 150;
    effort.chain_penalty = 4;
    effort.intra_type_margin = 65;
    effort.coarse_margin = 48;
    effort.trial_threshold = 0;
  });
}

void add_slower(Config& config) {
  config.refs = 3;
  for_inter(config.efforts, [](Effort& effort) {
    effort.thorough_passes = 2;
    effort.search_threshold = 8;
    effort.first_step = 4;
    effort.bi_rounds = 2;
    effort.measure_margin = 88;
    effort.both_transforms = true;
    effort.intra_4x4_threshold = 60;
    effort.chain_penalty = 0;
  });
}

void add_veryslow(Config& config) {
  config.refs = 4;
  config.lookahead = 45;
  config.efforts.intra.intra_type_margin = 80;
  for_inter(config.efforts, [](Effort& effort) {
    effort.thorough_passes = 3;
    effort.search_rounds = 6;
    effort.bi_partition_rounds = 2;
    effort.partition_threshold = 30;
    effort.uncoded_partition_threshold = 50;
    effort.split_margin = 76;
    effort.measure_margin = 100;
    effort.intra_type_margin = 70;
  });
}

}  // namespace

// Entropy coding takes far longer than any kernel, so even the fast presets measure their modes. And no macroblock
// waits for an intra neighbour, so chains cost nothing.
void suit_to_lossless(Config& config) {
  config.deblock = false;
  config.chroma_qp_offset = 0;  // The standard ignores it then, but FFmpeg would scale chroma's levels.
  for_inter(config.efforts, [](Effort& effort) {
    effort.thorough_passes += std::exchange(effort.quick_passes, 0);
    effort.settle_ahead = false;
    effort.chain_penalty = 0;
    effort.measure_margin += 32;
    effort.split_margin += 20;
    effort.search_rounds = std::max(effort.search_rounds, 3);
  });
}

void apply_preset(Preset preset, Config& config) {
  using enum Preset;
  start_ultrafast(config);
  if (preset >= kSuperfast) add_superfast(config);
  if (preset >= kVeryfast) add_veryfast(config);
  if (preset >= kFaster) add_faster(config);
  if (preset >= kMedium) add_medium(config);
  if (preset >= kSlow) add_slow(config);
  if (preset >= kSlower) add_slower(config);
  if (preset >= kVeryslow) add_veryslow(config);
}

}  // namespace warpenc::h264
