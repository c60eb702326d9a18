// Runs a kernel on the GPU.
#pragma once

#include <algorithm>

#include "cuda/runtime/kernel.h"
#include "cuda/runtime/warp_team.cuh"

namespace warpenc::runtime {

// Jobs travel as a kernel's arguments, which it reads faster than any other memory. Those hold 4 KiB before CUDA 12.1,
// and then 32. A launch takes 4 microseconds, and one more for each 4 KiB, so they are no larger than a wave needs.
template <class Job>
inline constexpr int kMaxBatch = [] {
  constexpr size_t kBytes = sizeof(Job) + sizeof(int);
  constexpr size_t kWanted = std::clamp<size_t>((11 << 10) / kBytes, kWavePictures, 128);
  return static_cast<int>(std::min(kWanted, (CUDART_VERSION >= 12010 ? 32760 : 4088) / kBytes));
}();

template <class Job>
struct Batch {
  Job jobs[kMaxBatch<Job>];
  int teams[kMaxBatch<Job>];
};

// Deep samples take twice the registers and scratch, so where a kernel says how many of its teams fit, fewer do.
constexpr int at_this_depth(int teams) { return kDepth == 8 ? teams : 3 * teams / 4; }

// The number of a kernel's teams that a multiprocessor should hold, which caps its registers.
template <class Kernel>
inline constexpr int kOccupancy = [] {
  int teams = 32;
  if constexpr (requires { Kernel::kOccupancy; }) teams = at_this_depth(Kernel::kOccupancy);
  return teams;
}();

// The teams of a block. See portable.h.
template <class Kernel>
inline constexpr int kConvoy = [] {
  int teams = 4;
  if constexpr (requires { Kernel::kConvoy; }) teams = at_this_depth(Kernel::kConvoy);
  return teams;
}();

template <class Kernel>
__global__ void __launch_bounds__(kLanes* kOccupancy<Kernel>, 1)
    gpu_entry(const __grid_constant__ Batch<typename Kernel::Job> batch) {
  extern __shared__ __align__(16) uint8_t memory[];
  const auto& job = batch.jobs[blockIdx.y];
  // A row of blocks takes a job, and is as long as the largest needs.
  const int teams = batch.teams[blockIdx.y];
  if (blockIdx.x * blockDim.y >= teams) return;
  WarpTeam<!kIsWavefront<Kernel>> team;
  // Through a shuffle, the compiler knows that all lanes have the same.
  const int place = __shfl_sync(~0U, threadIdx.y, 0);
  auto& scratch = reinterpret_cast<typename Kernel::Scratch*>(memory)[place];
  if constexpr (kIsWavefront<Kernel>) {
    // Each team draws one ticket too many, and the last of those takes the counter back to zero.
    const uint32_t count = job.wavefront.order[0];
    const uint32_t last = count + round_up(teams, blockDim.y) - 1;
    for (;;) {
      Lanes<uint32_t> drawn{};
      team.once([&] { drawn.value = atomicInc(&job.wavefront.control->ticket, last); });
      const uint32_t ticket = team.get(drawn, 0);
      if (ticket >= count) return;
      Kernel::run(team, scratch, job, static_cast<int>(job.wavefront.order[1 + ticket]));
    }
  } else {
    const int index = blockIdx.x * blockDim.y + place;
    if (index < teams) Kernel::run(team, scratch, job, index);
  }
}

// A wavefront's workers wait most of the time. Beside many others, a picture is better a little slower with fewer.
inline int workers(const Wavefront& wavefront, int pictures) {
  constexpr int kCrowd = 12;
  return pictures >= kCrowd ? divide_up(wavefront.workers, 3) : wavefront.workers;
}

template <class Kernel>
int launch_on_gpu(void* stream, const void* jobs, int count) {
  using Job = typename Kernel::Job;
  constexpr size_t kSharedBytes = kConvoy<Kernel> * sizeof(typename Kernel::Scratch);
  static_assert(kSharedBytes <= 64 << 10, "More than a T4 has");
  // The attribute belongs to the current context, which may be another at each launch.
  if constexpr (kSharedBytes > 48 << 10) {
    cudaFuncSetAttribute(gpu_entry<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes);
  }
  for (int first = 0; first < count; first += kMaxBatch<Job>) {
    const int size = std::min(count - first, kMaxBatch<Job>);
    Batch<Job> batch{};
    for (int i = 0; i < size; ++i) {
      const Job& job = batch.jobs[i] = static_cast<const Job*>(jobs)[first + i];
      batch.teams[i] = Kernel::teams(job);
      if constexpr (kIsWavefront<Kernel>) batch.teams[i] = std::min(batch.teams[i], workers(job.wavefront, count));
    }
    const dim3 grid(divide_up(*std::max_element(batch.teams, batch.teams + size), kConvoy<Kernel>), size);
    gpu_entry<Kernel><<<grid, dim3(kLanes, kConvoy<Kernel>), kSharedBytes, static_cast<cudaStream_t>(stream)>>>(batch);
  }
  return cudaGetLastError();
}

}  // namespace warpenc::runtime
