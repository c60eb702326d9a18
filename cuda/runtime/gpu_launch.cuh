// Runs a kernel on the GPU.
#pragma once

#include "cuda/runtime/kernel.h"
#include "cuda/runtime/warp_team.cuh"

namespace warpenc::runtime {

template <class Job>
struct Batch {
  Job jobs[kMaxBatch<Job>];
};

// A block of one warp leaves as soon as its macroblock is done, and its uniform code can use uniform registers. But a
// multiprocessor holds only 32 blocks, so kernels light enough to run more warps than that share blocks.
template <class Kernel>
inline constexpr int kTeamsPerBlock = sizeof(typename Kernel::Scratch) > 256 || kIsWavefront<Kernel> ? 1 : 4;

// A kernel's kOccupancy is the number of its teams that a multiprocessor should hold, which caps its registers.
template <class Kernel>
inline constexpr int kBlocksPerMultiprocessor = [] {
  int teams = 32;
  if constexpr (requires { Kernel::kOccupancy; }) teams = Kernel::kOccupancy;
#if __CUDA_ARCH__ < 800 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
  constexpr int kMaxBlocks = 16;
#elif __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1100
  constexpr int kMaxBlocks = 24;
#else
  constexpr int kMaxBlocks = 32;
#endif
  return lesser(teams / kTeamsPerBlock<Kernel>, kMaxBlocks);
}();

template <class Kernel>
__global__ void __launch_bounds__(kLanes* kTeamsPerBlock<Kernel>, kBlocksPerMultiprocessor<Kernel>)
    gpu_entry(const __grid_constant__ Batch<typename Kernel::Job> batch, int teams) {
  __shared__ typename Kernel::Scratch scratch[kTeamsPerBlock<Kernel>];
  const auto& job = batch.jobs[blockIdx.y];
  WarpTeam team;
  if constexpr (kIsWavefront<Kernel>) {
    // Each block draws one ticket too many, and the last of those takes the counter back to zero.
    const uint32_t count = job.wavefront.order[0];
    for (;;) {
      Lanes<uint32_t> drawn{};
      team.once([&] { drawn.value = atomicInc(&job.wavefront.control->ticket, count + gridDim.x - 1); });
      const uint32_t ticket = team.get(drawn, 0);
      if (ticket >= count) return;
      Kernel::run(team, scratch[0], job, static_cast<int>(job.wavefront.order[1 + ticket]));
    }
  } else {
    const int slot = kTeamsPerBlock<Kernel> == 1 ? 0 : threadIdx.y;
    const int index = blockIdx.x * kTeamsPerBlock<Kernel> + slot;
    if (index < teams) Kernel::run(team, scratch[slot], job, index);
  }
}

template <class Kernel>
int launch_on_gpu(void* stream, const void* jobs, int count) {
  using Job = typename Kernel::Job;
  Batch<Job> batch{};
  std::copy_n(static_cast<const Job*>(jobs), count, batch.jobs);
  const int teams = Kernel::teams(batch.jobs[0]);
  dim3 grid(divide_up(teams, kTeamsPerBlock<Kernel>), count);
  if constexpr (kIsWavefront<Kernel>) grid.x = std::min(teams, batch.jobs[0].wavefront.workers);
  gpu_entry<Kernel><<<grid, dim3(kLanes, kTeamsPerBlock<Kernel>), 0, static_cast<cudaStream_t>(stream)>>>(batch, teams);
  return cudaGetLastError();
}

}  // namespace warpenc::runtime
