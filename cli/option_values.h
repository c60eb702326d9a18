// Reads the text of options. All throw UsageError, with the value and what is allowed.
#pragma once

#include <cstdint>
#include <string>

#include "cli/options.h"

namespace warpenc::cli {

int64_t read_count(const char* option, const std::string& text);
int64_t read_byte_count(const std::string& text);
int64_t read_microseconds(const char* option, const std::string& text, int64_t least);
AVRational read_rate(const std::string& text);
Size read_input_size(const std::string& text);
Size read_scale(const std::string& text);
Crop read_crop(const std::string& text);
const Container* read_container(const std::string& name);

// Null if the name's extension says nothing.
const Container* container_of(const std::string& path);
bool has_extension_of(const Container& container, const std::string& path);

// Has the library judge one value.
void check_setting(const std::string& key, const std::string& value);

}  // namespace warpenc::cli
