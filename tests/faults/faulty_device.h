// Makes the devices that encoders open fail on demand. Each also passes for a GPU, so that the CPU backend is driven
// with a GPU's queues and staging.
#pragma once

#include <cstdint>

namespace warpenc::test {

enum class Fault {
  kNone,
  kNoMemory,       // From one allocation on.
  kNoCudaMemory,   // The same in the calls of CUDA itself, below the shelves.
  kNoHostMemory,   // The same in operator new.
  kOneAllocation,  // One allocation fails.
  kLaunch,         // One launch fails.
  kLost,           // Every call fails from one on.
  kStall,          // One wavefront takes its macroblocks in an order that cannot finish.
};

// The fault holds while this lives.
class Injection {
 public:
  // It strikes after `passes` calls of its kind have gone well.
  Injection(Fault fault, int64_t passes);
  ~Injection();
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;

  [[nodiscard]] static bool has_struck();
};

// Whether this call, of that kind, is to fail.
bool strikes(Fault fault);

}  // namespace warpenc::test
