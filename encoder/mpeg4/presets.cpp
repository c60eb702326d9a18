#include "encoder/mpeg4/presets.h"

#include "encoder/mpeg4/profile.h"

namespace warpenc::mpeg4 {
namespace {

// Each step of the ladder adds to the one before it.

void for_inter(Config& config, const auto& change) {
  for (Effort* effort : {&config.efforts.anchor, &config.efforts.leaf}) change(*effort);
}

// Groups are fixed. With B-frames at a higher QP, choosing their number from the lookahead's costs gains nothing.
void start_ultrafast(Config& config) {
  config.profile = Profile::kAdvancedSimple;
  config.weighted_p = false;
  config.bframes = 3;
  config.lookahead = 16;
  config.adaptive_groups = false;
  config.temporal_filter = false;
  for_inter(config, [](Effort& effort) {
    effort.thorough_passes = 1;
    effort.first_step = 2;
    effort.partition_threshold = 200;
    effort.intra_margin = 96;
    effort.intra_threshold = 40;
    effort.measure_margin = 90;
  });

  Tuning& tuning = config.tuning;
  tuning.b_cost = 48;
  tuning.plain_b_offset = 1024;
  tuning.leaf_offset = 640;
  tuning.propagate_strength = 520;
  tuning.noise = 12;
  tuning.bi_share = 48;
  tuning.filter_slope = 60;
  tuning.propagated_crf = 192;
  tuning.plain_crf = -640;
}

void add_veryfast(Config& config) {
  config.efforts.anchor.search_passes = 2;
  for_inter(config, [](Effort& effort) {
    effort.first_step = 4;
    effort.search_trials = 8;
    effort.search_threshold = 50;
    effort.partition_threshold = 120;
  });
}

void add_fast(Config& config) {
  config.temporal_filter = true;
  config.efforts.filter_radius = 1;
  config.efforts.leaf.delta_rounds = 2;
}

void add_medium(Config& config) {
  config.efforts.filter_radius = 2;
  config.efforts.leaf.search_passes = 2;
}

void add_slow(Config& config) {
  Efforts& efforts = config.efforts;
  efforts.coarse_rounds = 2;
  efforts.filter_radius = 3;
  efforts.anchor.thorough_passes = 2;
  efforts.leaf.bi_rounds = 2;
  for_inter(config, [](Effort& effort) {
    effort.search_passes = 3;
    effort.first_step = 8;
  });
}

void add_veryslow(Config& config) {
  Efforts& efforts = config.efforts;
  efforts.filter_radius = 4;
  efforts.anchor.thorough_passes = 3;
  efforts.anchor.settle_passes = 2;
  efforts.leaf.bi_rounds = efforts.leaf.delta_rounds = 4;
  for_inter(config, [](Effort& effort) {
    effort.search_passes = 5;
    effort.search_rounds = 4;
    effort.search_threshold = 20;
    effort.quiet_energy = 1;
  });
}

}  // namespace

void apply_preset(Preset preset, Config& config) {
  using enum Preset;
  start_ultrafast(config);
  if (preset >= kVeryfast) add_veryfast(config);
  if (preset >= kFast) add_fast(config);
  if (preset >= kMedium) add_medium(config);
  if (preset >= kSlow) add_slow(config);
  if (preset >= kVeryslow) add_veryslow(config);
}

}  // namespace warpenc::mpeg4
