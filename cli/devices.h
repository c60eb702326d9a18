// The devices that the program encodes on.
#pragma once

#include <string>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc::cli {

// By their index.
std::vector<warpenc_device_info> gpus();

// From a list such as "cuda:0,1", "cuda:all" or "cpu,cpu" to values of the library's setting. Throws UsageError.
std::vector<std::string> read_devices(const std::string& text);

// A line for each.
std::string describe_devices();

}  // namespace warpenc::cli
