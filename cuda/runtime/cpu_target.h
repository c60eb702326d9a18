// The instruction sets that the CPU backend's kernels are compiled for. All give the same bytes.
#pragma once

#include <cstdint>

namespace warpenc::runtime {

enum class CpuTarget { kBaseline, kAvx2 };

// Whether the build has it, and this processor can run it.
bool is_usable(CpuTarget target);

// The best usable one, unless a test has set another.
CpuTarget cpu_target();
// For the whole process. It must be usable.
void set_cpu_target(CpuTarget target);

// Each target and depth has its own private copy of a kernel's type, so here a kernel goes by its name in the build's
// list. That is hashed, since nvcc cannot pass a class as a template's argument. Two that met would fail to link.
using KernelName = uint64_t;
constexpr KernelName kernel_name(const char* name) {
  KernelName hash = 0;
  for (; *name != 0; ++name) hash = 131 * hash + static_cast<uint8_t>(*name);
  return hash;
}

template <class Kernel>
inline constexpr KernelName kListedName = 0;

// Runs teams `first` to `end` - 1 of a job. The sources that cmake/kernels.cmake writes define these.
template <CpuTarget kTarget, KernelName kKernel, int kSampleDepth>
void run_teams(const void* job, int first, int end);

template <class Kernel, int kSampleDepth>
auto teams_runner([[maybe_unused]] CpuTarget target) {
#ifdef __x86_64__
  if (target == CpuTarget::kAvx2) return &run_teams<CpuTarget::kAvx2, kListedName<Kernel>, kSampleDepth>;
#endif
  return &run_teams<CpuTarget::kBaseline, kListedName<Kernel>, kSampleDepth>;
}

}  // namespace warpenc::runtime
