// Runs a test's kernel on one thread, in the order that hides its races.
#pragma once

#include "cuda/runtime/in_order.h"

namespace warpenc::test {

template <class Kernel>
void run_in_order(const typename Kernel::Job& job) {
  runtime::LoopTeam team(runtime::InOrder{});
  for (int index = 0; index < Kernel::teams(job); ++index) {
    typename Kernel::Scratch scratch{};
    Kernel::run(team, scratch, job, index);
  }
}

}  // namespace warpenc::test
