// Runs a check in each of the CPU backend's instruction sets.
#pragma once

#include <gtest/gtest.h>

#include "cuda/runtime/cpu_target.h"

namespace warpenc::test {

// Leaves out those that this processor lacks.
void for_each_cpu_target(const auto& check) {
  using runtime::CpuTarget;
  const CpuTarget before = runtime::cpu_target();
  for (const CpuTarget target : {CpuTarget::kBaseline, CpuTarget::kAvx2}) {
    if (!runtime::is_usable(target)) continue;
    SCOPED_TRACE(target == CpuTarget::kAvx2 ? "AVX2" : "baseline");
    runtime::set_cpu_target(target);
    check();
  }
  runtime::set_cpu_target(before);
}

}  // namespace warpenc::test
