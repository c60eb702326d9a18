// The entry points of kernels that are compiled for 10 bits. Host code does not have their types, so they go by name.
#pragma once

#include "cuda/runtime/cpu_target.h"
#include "cuda/runtime/kernel.h"

namespace warpenc::runtime {

// The sources that cmake/kernels.cmake writes define these.
template <KernelName kKernel>
void deep_run_checked(uint32_t seed, const void* jobs, int count);
template <KernelName kKernel>
int deep_launch_on_gpu(void* stream, const void* jobs, int count);

template <class Kernel>
constexpr EntryPoints deep_entry_points_with(decltype(EntryPoints::cpu) cpu) {
  EntryPoints points{Kernel::kName, sizeof(typename Kernel::Job), cpu, deep_run_checked<kListedName<Kernel>>, nullptr};
#ifdef WARPENC_HAS_CUDA
  points.gpu = deep_launch_on_gpu<kListedName<Kernel>>;
#endif
  return points;
}

}  // namespace warpenc::runtime
