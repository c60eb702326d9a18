// What a macroblock's levels ask of CABAC, from the counts of each kind of bin (clause 9.3.2.3). Lossless noise and
// text come near the limit on a macroblock's bits while I_PCM is still dearer, so they need a closer bound than
// commit.h's.
#pragma once

#include "cuda/kernels/h264/level_record.h"

namespace warpenc::h264 {

struct CabacLoad {
  int bins;
  // With room for learning the odds. That is no hard bound: contexts that expect just the opposite take longer.
  int bits;
};

// Of an ideal coder, for bins of which so many are ones and so many zeros. There are at most 15 * 384.
WARPENC_FN int entropy(int ones, int zeros) {
  const auto term = [](int count) { return count == 0 ? 0 : count * log2_q8(count); };
  return (term(ones + zeros) - term(ones) - term(zeros)) >> 8;
}

WARPENC_FN CabacLoad cabac_load(auto& team, const LevelRecord& record, bool starts_slice) {
  constexpr int kLongestPrefix = 14;
  // For each group. A slice starts with odds that were made for small levels, in every context.
  const int learning = starts_slice ? 20 : 8;
  struct Bins {
    int prefix_ones;
    int prefix_zeros;
    int bypass;
  };
  const auto bins = team.map([&](int group) {
    Bins own{};
    for (uint32_t rest = record.groups[group].sent; rest != 0; rest &= rest - 1) {
      const int level = magnitude(record.level_at(group, rest));
      own.prefix_ones += lesser(level - 1, kLongestPrefix);
      own.prefix_zeros += level <= kLongestPrefix;
      own.bypass += level <= kLongestPrefix ? 1 : 2 + 2 * highest_bit(level - kLongestPrefix);
    }
    return own;
  });
  const int ones = team.sum([&](int group) { return bins[group].prefix_ones; });
  const int zeros = team.sum([&](int group) { return bins[group].prefix_zeros; });
  const int bypass = team.sum([&](int group) { return bins[group].bypass; });
  const int groups = count_bits(record.coded_turns);
  const int places = 16 * groups;
  // Each place says whether it has a level, and each level whether it is its group's last.
  const int map = entropy(record.count, places - record.count) + entropy(groups, record.count - groups);
  return {places + record.count + ones + zeros + bypass, map + entropy(ones, zeros) + bypass + learning * groups};
}

}  // namespace warpenc::h264
