// The memory, streams and events of one CUDA context, which encoders borrow.
#pragma once

#include <string>

#include "cuda/runtime/cuda_context.h"
#include "cuda/runtime/device_cache.h"
#include "cuda/runtime/shelf.h"
#include "cuda/runtime/slabs.h"

namespace warpenc::runtime {

struct GpuFacts {
  std::string name;
  bool reads_pageable_memory = false;
  uint64_t free_bytes = 0;  // Before the first encoder took any.
};

// GPU memory from a pool of our own, since cudaFree would wait for all work on the device, the caller's too. Virtual
// GPUs have no pools, and make do with cudaMalloc.
class CudaHeap {
 public:
  explicit CudaHeap(const CudaContext& context);
  ~CudaHeap();
  CudaHeap(const CudaHeap&) = delete;
  CudaHeap& operator=(const CudaHeap&) = delete;

  void* allocate(size_t bytes);
  void free(void* memory);
  // Hands what was freed back to the driver.
  void release();

 private:
  const CudaContext& context_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;  // Null where there are none.
};

struct CudaStock final : Stock {
  // Throws DeviceError if the kernels cannot run on the context's GPU.
  explicit CudaStock(const CudaContext& cuda_context);

  uint64_t trim() override;

  const CudaContext context;
  const GpuFacts facts;
  CudaHeap heap;
  Shelf memory;
  Slabs slabs;
  Shelf pinned;
  Shelf streams;
  Shelf urgent_streams;
  Shelf sleeping_events;
  Shelf spinning_events;
  Shelf timing_events;
};

}  // namespace warpenc::runtime
