// Runs a kernel on CPU threads.
#pragma once

#include <span>
#include <thread>

#include "cuda/runtime/kernel.h"
#include "cuda/runtime/loop_team.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc::runtime {

struct InOrder {
  static void visit(int count, const auto& phase) {
    for (int i = 0; i < count; ++i) phase(i);
  }
  static void wait_for(int /*mb*/) { std::this_thread::yield(); }
};

template <class Kernel>
void run_on_cpu(ThreadPool& threads, const void* jobs, int count) {
  // A wavefront's neighbouring tickets are independent, so a few together cost little waiting.
  constexpr int kChunk = kIsWavefront<Kernel> ? 2 : 32;
  const auto* batch = static_cast<const typename Kernel::Job*>(jobs);
  const int teams = Kernel::teams(batch[0]);
  threads.parallel_for(count * divide_up(teams, kChunk), divide_up(count * teams, 64), [&](int chunk) {
    const auto& job = batch[chunk % count];
    const int first = chunk / count * kChunk;
    LoopTeam team(InOrder{});
    typename Kernel::Scratch scratch;
    for (int index = first; index < lesser(first + kChunk, teams); ++index) {
      if constexpr (kIsWavefront<Kernel>) {
        const uint32_t* order = job.wavefront.order;
        if (index < static_cast<int>(order[0])) Kernel::run(team, scratch, job, static_cast<int>(order[1 + index]));
      } else {
        Kernel::run(team, scratch, job, index);
      }
    }
  });
}

}  // namespace warpenc::runtime
