// The GPUs' video decoders.
#pragma once

#include <optional>
#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

// Nothing if the device is the CPU or is missing.
std::optional<int> gpu_index(const std::string& device);

// libav's handle of the device's primary context, for NVDEC, or null. It lives as long as the process. libav refuses
// a context that an encoder has made before it.
AVBufferRef* decoding_device(const std::string& device);

// Where libav queues its work on the frames of that handle: the default stream of each thread.
void* decoding_stream();

}  // namespace warpenc::media
