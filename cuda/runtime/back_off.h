// Waits that are expected to be shorter than falling asleep and being woken.
#pragma once

#include <mutex>

namespace warpenc::runtime {

// Passes some time after `failures` earlier looks: it spins at first, then sleeps.
void back_off(int failures);

// For a mutex that many threads take, each for a moment.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
  constexpr int kTries = 100;
  for (int failures = 0; failures < kTries; back_off(failures++)) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace warpenc::runtime
