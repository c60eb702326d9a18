// The devices that the program encodes on, and their video decoders.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::cli {

// From a list such as "cuda:0,1", "cuda:all" or "cpu,cpu" to values of the library's setting. Throws UsageError.
std::vector<std::string> read_devices(const std::string& text);

// A line for each.
std::string describe_devices();

// Nothing if the device is the CPU or is missing.
std::optional<int> gpu_index(const std::string& device);

// libav's handle of the device's primary context, for NVDEC, or null. It lives as long as the process. libav refuses
// a context that an encoder has made before it.
AVBufferRef* decoding_device(const std::string& device);

// Where libav queues its work on the frames of that handle: the default stream of each thread.
void* decoding_stream();

}  // namespace warpenc::cli
