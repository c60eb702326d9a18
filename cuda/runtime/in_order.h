// Runs a kernel's teams one after another on the calling thread.
#pragma once

#include "cuda/runtime/back_off.h"
#include "cuda/runtime/kernel.h"
#include "cuda/runtime/loop_team.h"

// This is also read inside another namespace (cmake/cpu_instances.cpp.in), hence the full names of what stays outside.
namespace warpenc::runtime {

struct InOrder {
  // Flattened, so that what the lanes have in common is worked out once, and the loop can be vectorised.
  [[gnu::flatten]] static void visit(int count, const auto& phase) {
    for (int i = 0; i < count; ++i) phase(i);
  }
  void wait_for(int /*mb*/) { ::warpenc::runtime::back_off(failures++); }

  int failures = 0;
};

template <class Kernel>
void loop_over_teams(const void* untyped_job, int first, int end) {
  const auto& job = *static_cast<const typename Kernel::Job*>(untyped_job);
  typename Kernel::Scratch scratch;
  for (int index = first; index < end; ++index) {
    LoopTeam team(InOrder{});
    if constexpr (::warpenc::runtime::kIsWavefront<Kernel>) {
      const uint32_t* order = job.wavefront.order;
      if (index < static_cast<int>(order[0])) Kernel::run(team, scratch, job, static_cast<int>(order[1 + index]));
    } else {
      Kernel::run(team, scratch, job, index);
    }
  }
}

}  // namespace warpenc::runtime
