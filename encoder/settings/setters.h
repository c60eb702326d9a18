// The keys whose text takes more than a line to read. Each throws BadValue.
#pragma once

#include <string_view>

#include "encoder/config/config.h"

namespace warpenc::settings {

using Text = std::string_view;

inline constexpr int kInfiniteKeyint = 1 << 30;

void set_codec(Text text, Config& config);
void set_fps(Text text, Config& config);
void set_sample_aspect(Text text, Config& config);
void set_rgb(Text text, Config& config);
void set_depth(Text text, Config& config);
void set_crop(Text text, Config& config);
void set_preset(Text text, Config& config);
void set_crf(Text text, Config& config);
void set_qp(Text text, Config& config);
void set_min_qp(Text text, Config& config);
void set_max_qp(Text text, Config& config);
int64_t read_kilobits(Text text);
void set_buffer_start(Text text, Config& config);
void set_pass(Text text, Config& config);
void set_min_keyint(Text text, Config& config);
void set_slices(Text text, Config& config);
void set_chroma_qp_offset(Text text, Config& config);
void set_psy_rd(Text text, Config& config);
void set_deblock(Text text, Config& config);
void set_profile(Text text, Config& config);
void set_level(Text text, Config& config);
void set_device(Text text, Config& config);

}  // namespace warpenc::settings
