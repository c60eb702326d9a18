#include "cuda/runtime/back_off.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace warpenc::runtime {

// A neighbour that is running finishes within some microseconds, sooner than a sleeper could wake. One that takes
// longer has probably lost its core, or waits itself, and then ours is better given away.
void back_off(int failures) {
  constexpr int kSpins = 512;
  constexpr int kYields = 64;
  if (failures < kSpins) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  } else if (failures < kSpins + kYields) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(20 * std::min(failures - kSpins - kYields, 25) + 1));
  }
}

}  // namespace warpenc::runtime
