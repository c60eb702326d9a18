// Runs small kernels in one launch. With small pictures, launching takes longer than their work.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

// Neither may read what the other writes. The first has the name and the scratch.
template <class First, class Second>
struct Together {
  static constexpr const char* kName = First::kName;
  using Job = typename First::Job;
  using Scratch = typename First::Scratch;

  static constexpr int teams(const Job& job) { return First::teams(job) + Second::teams(job); }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    NoScratch none;
    const int firsts = First::teams(job);
    index < firsts ? First::run(team, scratch, job, index) : Second::run(team, none, job, index - firsts);
  }
};

}  // namespace warpenc
