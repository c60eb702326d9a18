// Reads the text of options. All throw UsageError, with the value and what is allowed.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "cli/options.h"

namespace warpenc::cli {

int64_t read_count(const char* option, const std::string& text);
int64_t read_byte_count(const std::string& text);
int64_t read_microseconds(const char* option, const std::string& text, int64_t least);
AVRational read_rate(const char* option, const std::string& text);
media::Size read_input_size(const std::string& text);
media::Size read_scale(const std::string& text);
media::Crop read_crop(const std::string& text);
media::Clips read_clips(const std::string& text);
std::vector<media::Rung> read_rungs(const std::string& text);
std::pair<std::string, std::string> read_tag(const std::string& text);
const media::Container* read_container(const std::string& name);

// Has the library judge one value.
void check_setting(const std::string& key, const std::string& value);

}  // namespace warpenc::cli
