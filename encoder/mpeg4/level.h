// The levels of Simple and Advanced Simple Profile (Annex N). In Config::level, 3b is 31 and 4a is 40.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::mpeg4 {

// Settles `config.level`. One that is too low is raised, and a stream past the highest signals that, each with a
// warning. The lower levels allow very few bits, so without a buffer that bounds them the default is the highest.
void fit_to_level(Config& config, const Log& log);

// See Codec::levels.
std::vector<LevelFacts> levels_from(const Config& config);

// Whether the profile has this level.
bool is_level(int profile, int level);

}  // namespace warpenc::mpeg4
