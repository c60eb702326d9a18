#include "encoder/mpeg4/presets.h"

namespace warpenc::mpeg4 {
namespace {

// Each step of the ladder adds to the one before it.

void start_ultrafast(Config& config) {
  config.profile = Profile::kAdvancedSimple;
  config.weighted_p = false;
  config.bframes = 3;
  config.lookahead = 16;
  config.adaptive_groups = false;
  config.temporal_filter = false;
  for (Effort* effort : {&config.efforts.anchor, &config.efforts.leaf}) {
    effort->thorough_passes = 1;
    effort->first_step = 2;
    effort->search_trials = 8;
    effort->intra_margin = 80;
    effort->intra_threshold = 40;
    effort->measure_margin = 90;
  }
}

void add_medium(Config& config) {
  config.adaptive_groups = true;
  config.temporal_filter = true;
  config.efforts.leaf.delta_rounds = 2;
  for (Effort* effort : {&config.efforts.anchor, &config.efforts.leaf}) effort->search_threshold = 50;
}

}  // namespace

void apply_preset(Preset preset, Config& config) {
  using enum Preset;
  start_ultrafast(config);
  if (preset >= kMedium) add_medium(config);
}

}  // namespace warpenc::mpeg4
