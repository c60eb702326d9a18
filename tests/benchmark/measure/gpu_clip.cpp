#include "tests/benchmark/measure/gpu_clip.h"

#include <stdexcept>

#ifdef WARPENC_BENCH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace warpenc::bench {

#ifdef WARPENC_BENCH_CUDA

Clip copy_to_gpu(const Clip& clip, int device) {
  const auto check = [](cudaError_t status) {
    if (status == cudaSuccess) return;
    throw std::runtime_error(std::string("cannot put the clip in GPU memory: ") + cudaGetErrorString(status));
  };
  void* memory = nullptr;
  check(cudaSetDevice(device));
  check(cudaMalloc(&memory, clip.frame_bytes() * clip.count()));
  Clip copy = clip;
  copy.on_gpu = true;
  copy.storage.reset(memory, cudaFree);
  for (int frame = 0; frame < clip.count(); ++frame) {
    uint8_t* target = static_cast<uint8_t*>(memory) + frame * clip.frame_bytes();
    check(cudaMemcpy(target, clip.frames[frame], clip.frame_bytes(), cudaMemcpyHostToDevice));
    copy.frames[frame] = target;
  }
  check(cudaDeviceSynchronize());  // A copy from pageable memory may return before it has arrived.
  return copy;
}

uint64_t gpu_bytes_in_use() {
  size_t free = 0;
  size_t total = 0;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess) throw std::runtime_error("cannot read the GPU's use of memory");
  return total - free;
}

#else

uint64_t gpu_bytes_in_use() { return 0; }

Clip copy_to_gpu(const Clip& /*clip*/, int /*device*/) { throw std::runtime_error("this build has no CUDA"); }

#endif

}  // namespace warpenc::bench
