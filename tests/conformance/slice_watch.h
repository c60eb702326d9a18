// Sees what the real encoder hands to its entropy coder, which neither the API nor a decoder tells.
#pragma once

#include <functional>

namespace warpenc::test {

struct SliceFacts {
  int macroblocks = 0;
  int pcm_macroblocks = 0;
  int largest_mb_bits = 0;
};

// Adds up all slices that are written, on any thread, while `encode` runs.
SliceFacts watch_slices(const std::function<void()>& encode);

}  // namespace warpenc::test
