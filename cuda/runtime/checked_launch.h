// Runs a kernel so that a race changes its result: lanes and teams go forwards, backwards and shuffled, scratch starts
// as a random byte, and a wavefront's macroblock runs before every neighbour that it does not wait for.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "cuda/runtime/kernel.h"
#include "cuda/runtime/loop_team.h"

namespace warpenc::runtime {

struct OutOfOrder {
  std::minstd_rand* random;
  std::function<void(int)> run_first;

  // Flipping bits of the index gives each pair of lanes both orders: 0 is forwards, all ones backwards.
  void visit(int count, const auto& phase) const {
    const auto size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)));
    const int flip = static_cast<int>((*random)() >> 8) % size;
    for (int i = 0; i < size; ++i) {
      if ((i ^ flip) < count) phase(i ^ flip);
    }
  }
  void wait_for(int mb) const { run_first(mb); }
};

template <class Kernel>
void run_checked(uint32_t seed, const void* jobs, int count) {
  std::minstd_rand random(seed);
  const auto* batch = static_cast<const typename Kernel::Job*>(jobs);
  const int teams = most_teams<Kernel>(batch, count);
  std::vector<int> order;
  for (int job = 0; job < count; ++job) {
    if constexpr (kIsWavefront<Kernel>) {
      const uint32_t* listed = batch[job].wavefront.order;
      for (uint32_t i = 1; i <= listed[0]; ++i) order.push_back(job * teams + static_cast<int>(listed[i]));
    } else {
      for (int index = 0; index < Kernel::teams(batch[job]); ++index) order.push_back(job * teams + index);
    }
  }
  const uint32_t kind = (random() >> 8) % 3;
  if (kind == 1) std::reverse(order.begin(), order.end());
  if (kind == 2) std::shuffle(order.begin(), order.end(), random);

  std::vector<bool> started(static_cast<size_t>(count) * teams);
  const std::function<void(int)> run = [&](int task) {
    if (started[task]) return;
    started[task] = true;
    const int first_task = task / teams * teams;
    LoopTeam team(OutOfOrder{&random, [&](int mb) { run(first_task + mb); }});
    const auto scratch = std::make_unique<typename Kernel::Scratch>();
    std::memset(static_cast<void*>(scratch.get()), static_cast<int>(random() >> 8), sizeof *scratch);
    Kernel::run(team, *scratch, batch[task / teams], task - first_task);
  };
  for (const int task : order) run(task);
}

}  // namespace warpenc::runtime
