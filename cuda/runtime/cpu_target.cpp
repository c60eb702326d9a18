#include "cuda/runtime/cpu_target.h"

#include <atomic>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace warpenc::runtime {
namespace {

#ifdef __x86_64__
// Older compilers' __builtin_cpu_supports has no name for it.
bool has_lzcnt() {
  unsigned features = 0;
  unsigned other = 0;
  return __get_cpuid(0x80000001, &other, &other, &features, &other) != 0 && (features & bit_LZCNT) != 0;
}
#endif

std::atomic<CpuTarget>& chosen() {
  static std::atomic target = is_usable(CpuTarget::kAvx2) ? CpuTarget::kAvx2 : CpuTarget::kBaseline;
  return target;
}

}  // namespace

bool is_usable(CpuTarget target) {
#ifdef __x86_64__
  if (target == CpuTarget::kAvx2) {
    __builtin_cpu_init();  // The caller may be a static constructor that runs before the compiler's own.
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("popcnt") && has_lzcnt();
  }
#endif
  return target == CpuTarget::kBaseline;
}

CpuTarget cpu_target() { return chosen(); }

void set_cpu_target(CpuTarget target) { chosen() = target; }

}  // namespace warpenc::runtime
