#include "tests/faults/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "tests/faults/faulty_device.h"
#include "tests/support/wrap.h"

#ifdef WARPENC_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace warpenc::test {
namespace {

std::atomic<int64_t> live = 0;

void* take(size_t bytes, std::align_val_t alignment) {
  void* block = nullptr;
  if (strikes(Fault::kNoHostMemory) ||
      posix_memalign(&block, static_cast<size_t>(alignment), std::max<size_t>(bytes, 1)) != 0)
    throw std::bad_alloc();
  ++live;
  return block;
}

void release(void* block) {
  live -= block != nullptr;
  std::free(block);
}

}  // namespace

int64_t live_allocations() { return live; }

#ifdef WARPENC_HAS_CUDA
WARPENC_WRAP(decltype(cudaMallocFromPoolAsync), allocate, "cudaMallocFromPoolAsync");
WARPENC_WRAP(decltype(cudaFreeAsync), free, "cudaFreeAsync");
WARPENC_WRAP(decltype(cudaHostAlloc), pin, "cudaHostAlloc");
WARPENC_WRAP(decltype(cudaFreeHost), unpin, "cudaFreeHost");

cudaError_t wrapped_allocate(void** block, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  if (strikes(Fault::kNoCudaMemory)) return cudaErrorMemoryAllocation;
  ++live;
  return real_allocate(block, bytes, pool, stream);
}

cudaError_t wrapped_free(void* block, cudaStream_t stream) {
  --live;
  return real_free(block, stream);
}

cudaError_t wrapped_pin(void** block, size_t bytes, unsigned flags) {
  if (strikes(Fault::kNoCudaMemory)) return cudaErrorMemoryAllocation;
  ++live;
  return real_pin(block, bytes, flags);
}

cudaError_t wrapped_unpin(void* block) {
  --live;
  return real_unpin(block);
}
#endif

}  // namespace warpenc::test

void* operator new(size_t bytes) { return warpenc::test::take(bytes, std::align_val_t{16}); }
void* operator new(size_t bytes, std::align_val_t alignment) { return warpenc::test::take(bytes, alignment); }
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* block) noexcept { warpenc::test::release(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { warpenc::test::release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { warpenc::test::release(block); }
void operator delete(void* block, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  warpenc::test::release(block);
}
