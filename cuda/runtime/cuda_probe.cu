#include "cuda/runtime/cuda_probe.h"

namespace warpenc::runtime {

__global__ void probe() {}

cudaError_t load_probe_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe);
}

}  // namespace warpenc::runtime
