// A kernel's entry points on each backend. The build compiles each kernel for each backend on its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace warpenc::runtime {

class ThreadPool;

// The most pictures that the engine puts into one launch.
inline constexpr int kWavePictures = 32;

template <class Kernel>
inline constexpr bool kIsWavefront = requires {
  requires Kernel::kWavefront;
};

template <class Kernel>
int most_teams(const typename Kernel::Job* jobs, int count) {
  int teams = 0;
  for (int i = 0; i < count; ++i) teams = Kernel::teams(jobs[i]) > teams ? Kernel::teams(jobs[i]) : teams;
  return teams;
}

template <class Kernel>
void run_on_cpu(ThreadPool& threads, const void* jobs, int count);

// Runs lanes and teams in an order that `seed` picks, on poisoned scratch.
template <class Kernel>
void run_checked(uint32_t seed, const void* jobs, int count);

// `stream` is a cudaStream_t. Returns a cudaError_t.
template <class Kernel>
int launch_on_gpu(void* stream, const void* jobs, int count);

struct EntryPoints {
  const char* name;
  size_t job_bytes;
  void (*cpu)(ThreadPool&, const void*, int);
  void (*checked)(uint32_t, const void*, int);
  int (*gpu)(void*, const void*, int);
};

template <class Kernel>
inline constexpr EntryPoints kEntryPoints = {Kernel::kName, sizeof(typename Kernel::Job), run_on_cpu<Kernel>,
                                             run_checked<Kernel>,
#ifdef WARPENC_HAS_CUDA
                                             launch_on_gpu<Kernel>
#else
                                             nullptr
#endif
};

// The same for the kernel as it is compiled for 10 bits. See core/sample.h.
template <class Kernel>
const EntryPoints& deep_entry_points();

template <class Kernel>
const EntryPoints& entry_points_for([[maybe_unused]] const typename Kernel::Job& job) {
  if constexpr (requires { Kernel::depth_of(job); }) {
    if (Kernel::depth_of(job) > 8) return deep_entry_points<Kernel>();
  }
  return kEntryPoints<Kernel>;
}

// Whatever takes launches, and runs them in order.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // The jobs must be independent of each other. They may differ in size, but not in depth.
  template <class Kernel>
  void launch(std::span<const typename Kernel::Job> jobs) {
    if (!jobs.empty()) run(entry_points_for<Kernel>(jobs.front()), jobs.data(), static_cast<int>(jobs.size()));
  }

  template <class Kernel>
  void launch(const typename Kernel::Job& job) {
    run(entry_points_for<Kernel>(job), &job, 1);
  }

  // launch(), without the types.
  virtual void run(const EntryPoints& kernel, const void* jobs, int count) = 0;
};

}  // namespace warpenc::runtime
