// Finds out at open whether the kernels can run, which otherwise only the first launch would show.
#pragma once

#include <cuda_runtime_api.h>

namespace warpenc::runtime {

// Loads an empty kernel, built for the same architectures as the others, into the current context.
cudaError_t load_probe_kernel();

}  // namespace warpenc::runtime
