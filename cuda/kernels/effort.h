// How hard the kernels try.
#pragma once

namespace warpenc {

inline constexpr int kMaxRefs = 4;  // In one list.

struct Effort {
  int settle_passes = 1;
};

}  // namespace warpenc
