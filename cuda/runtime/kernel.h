// A kernel's entry points on each backend. The build compiles each kernel for each backend on its own.
#pragma once

#include <cstdint>

namespace warpenc::runtime {

class ThreadPool;

template <class Kernel>
inline constexpr bool kIsWavefront = requires {
  requires Kernel::kWavefront;
};

template <class Kernel>
void run_on_cpu(ThreadPool& threads, const void* jobs, int count);

// Runs lanes and teams in an order that `seed` picks, on poisoned scratch.
template <class Kernel>
void run_checked(uint32_t seed, const void* jobs, int count);

// `stream` is a cudaStream_t. Returns a cudaError_t.
template <class Kernel>
int launch_on_gpu(void* stream, const void* jobs, int count);

struct EntryPoints {
  const char* name;
  void (*cpu)(ThreadPool&, const void*, int);
  void (*checked)(uint32_t, const void*, int);
  int (*gpu)(void*, const void*, int);
};

template <class Kernel>
inline constexpr EntryPoints kEntryPoints = {Kernel::kName, run_on_cpu<Kernel>, run_checked<Kernel>,
#ifdef WARPENC_HAS_CUDA
                                             launch_on_gpu<Kernel>
#else
                                             nullptr
#endif
};

}  // namespace warpenc::runtime
