// The GPUs' video decoders.
#pragma once

#include <optional>
#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

// Nothing if the device is the CPU or is missing.
std::optional<int> gpu_index(const std::string& device);

// libav's handle of the device's primary context, for NVDEC, or null. It lives as long as the process. Call it
// before an encoder starts the context, or threads that wait for NVDEC keep their cores busy.
AVBufferRef* decoding_device(const std::string& device);

// Where libav queues its work on the frames of that handle: the default stream of each thread.
void* decoding_stream();

}  // namespace warpenc::media
