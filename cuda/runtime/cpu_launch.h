// Spreads a kernel over CPU threads, in the instruction set that the processor has.
#pragma once

#include "cuda/kernels/core/portable.h"
#include "cuda/runtime/cpu_target.h"
#include "cuda/runtime/kernel.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc::runtime {

template <class Kernel, int kSampleDepth>
void run_at_depth(ThreadPool& threads, const void* jobs, int count) {
  const auto* batch = static_cast<const typename Kernel::Job*>(jobs);
  const int teams = most_teams<Kernel>(batch, count);
  // A wavefront's neighbouring tickets are independent, so a few together cost little waiting. Elsewhere each thread
  // gets several chunks, so that all finish at about the same time.
  const int chunk = kIsWavefront<Kernel> ? 2 : clamp(count * teams / (8 * threads.size()), 4, 32);
  const auto run = teams_runner<Kernel, kSampleDepth>(cpu_target());
  threads.parallel_for(count * divide_up(teams, chunk), divide_up(count * teams, 64), [&](int index) {
    const int first = index / count * chunk;
    const auto& job = batch[index % count];
    run(&job, first, lesser(first + chunk, Kernel::teams(job)));
  });
}

template <class Kernel>
void run_on_cpu(ThreadPool& threads, const void* jobs, int count) {
  run_at_depth<Kernel, 8>(threads, jobs, count);
}

}  // namespace warpenc::runtime
