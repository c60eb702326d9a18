// Levels (Annex A): the choice of one, and the limits that follow from it.
#pragma once

#include <vector>

#include "encoder/config/config.h"

namespace warpenc::h264 {

// Settles `config.level`, and then cuts `config.bframes`, `config.refs` and `config.slices` to what it allows.
// Level 0 asks for the lowest that serves, with room where nothing bounds the bitrate. A level too low for the size or
// the rate is raised, with a warning.
void fit_to_level(Config& config, const Log& log);

// Whether Table A-1 has this level_idc. Level 1b is not offered.
bool is_level(int level_idc);

// In whole luma samples: vertical vectors lie from minus this to a quarter of a sample short of it.
int max_vertical_vector(int level_idc);

// See Codec::levels.
std::vector<LevelFacts> levels_from(const Config& config);

// How many frames of this size the level's picture buffer holds.
int max_buffer_frames(const Config& config);

}  // namespace warpenc::h264
