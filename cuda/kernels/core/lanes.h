// Names for sets of lanes, and for the way in which a team finds the cheapest of its lanes' candidates.
#pragma once

#include <cstdint>

namespace warpenc {

// For sum_across, min_across and swap: the bits in which the numbers of the lanes that are combined may differ.
// Lanes in aligned runs of `width`, which is a power of two:
constexpr int within(int width) { return width - 1; }
// A lane and the one at its place in the other half of the team:
inline constexpr int kOtherHalf = 16;

// For ballots: a bit for every `step`th lane from `first` to before `end`.
constexpr uint32_t lanes_from(int first, int end, int step = 1) {
  uint32_t lanes = 0;
  for (int lane = first; lane < end; lane += step) lanes |= 1U << lane;
  return lanes;
}

// A cost with a candidate's index in its low bits. The least of some keys has the lowest cost, and of equal costs the
// first index, so one minimum finds both. The cost must fit in the other bits.
template <int kIndexBits>
struct CostKey {
  static constexpr int of(int cost, int index) { return cost * (1 << kIndexBits) + index; }
  static constexpr int cost(int key) { return key >> kIndexBits; }
  static constexpr int index(int key) { return key & ((1 << kIndexBits) - 1); }
};

}  // namespace warpenc
