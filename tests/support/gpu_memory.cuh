// GPU memory for the tests that call CUDA themselves.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

namespace warpenc::test {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using DeviceBuffer = std::unique_ptr<uint8_t, cudaError_t (*)(void*)>;

inline DeviceBuffer allocate(size_t size) {
  uint8_t* pointer = nullptr;
  check(cudaMalloc(&pointer, size));
  return {pointer, cudaFree};
}

}  // namespace warpenc::test
