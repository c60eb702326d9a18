// The instruction sets that the CPU backend's kernels are compiled for. All give the same bytes.
#pragma once

namespace warpenc::runtime {

enum class CpuTarget { kBaseline, kAvx2 };

// Whether the build has it, and this processor can run it.
bool is_usable(CpuTarget target);

// The best usable one, unless a test has set another.
CpuTarget cpu_target();
// For the whole process. It must be usable.
void set_cpu_target(CpuTarget target);

// Each target has its own private copy of a kernel's type, so here a kernel goes by its name in the build's list.
struct KernelName {
  consteval explicit KernelName(const char* name) {
    for (int i = 0; name[i] != 0; ++i) text[i] = name[i];
  }
  char text[48] = {};
};

template <class Kernel>
inline constexpr KernelName kListedName{""};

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
