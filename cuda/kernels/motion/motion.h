// A macroblock's motion, as the search and both codecs' decisions pass it on.
#pragma once

#include "cuda/kernels/core/vector.h"

namespace warpenc {

// By list and 8x8 quadrant.
struct alignas(16) Motion {
  Mv mv[2][4];
};

// The search's vector into the nearest reference.
struct alignas(8) Found {
  Mv mv;
  int satd;  // Scaled as in a cost.
};

// What a fade does to a prediction's Y, Cb and Cr. Scales are in 64ths.
struct Weights {
  int8_t scale[3];
  int8_t offset[3];
};

// The bits of a quadrant's number that tell partitions apart. So quadrant & shape is its partition's first quadrant.
enum Shape : int { kWhole = 0, kColumns = 1, kRows = 2, kQuarters = 3 };

// Searches compare (satd << kSatdShift) + lambda * sixteenths of a bit.
inline constexpr int kSatdShift = 8;

// A margin is in 64ths.
constexpr int with_margin(int cost, int margin) { return (cost >> 6) * margin; }

}  // namespace warpenc
