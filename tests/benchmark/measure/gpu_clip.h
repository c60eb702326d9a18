// Footage in GPU memory, for the runs that leave the upload out.
#pragma once

#include "tests/benchmark/measure/clip.h"

namespace warpenc::bench {

// Throws where there is no such device, or the build has no CUDA.
Clip copy_to_gpu(const Clip& clip, int device);

// By all processes, on the current device.
uint64_t gpu_bytes_in_use();

}  // namespace warpenc::bench
