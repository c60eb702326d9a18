// A kernel that calls each of a team's primitives, and keeps what each lane got.
#pragma once

#include <vector>

#include "cuda/kernels/core/portable.h"

namespace warpenc::test {

// Few distinct values in some teams, to make ties, and wide ones of both signs in the others.
std::vector<int> team_inputs();

// What LoopTeam makes of them. CUDA sources cannot include it, since their Lanes hold one value.
std::vector<int> loop_team_results(const std::vector<int>& inputs);

struct TeamCheck {
  // Rows of a team's results. Those that take an argument have a row for each value of it.
  static constexpr int kSum = 0;
  static constexpr int kMin = 1;
  static constexpr int kBallot = 2;
  static constexpr int kShared = 3;
  static constexpr int kPrefixSum = 4;  // By log2 of the width.
  static constexpr int kSumAcross = kPrefixSum + 6;
  static constexpr int kMinAcross = kSumAcross + kLanes;
  static constexpr int kSwap = kMinAcross + kLanes;
  static constexpr int kGet = kSwap + kLanes;
  static constexpr int kRows = kGet + kLanes;

  static constexpr int kItems = 2 * kLanes + 5;  // The last round of each() leaves lanes idle.

  struct Scratch {
    int items[kItems + 1];
  };
  struct Job {
    const int* inputs;  // One for each lane of each team.
    int count;
    int* results;  // By team, row and lane.
  };

  // Not a whole number of words, as the GPU's shuffles move.
  struct Triple {
    int16_t parts[3];
  };

  static constexpr int teams(const Job& job) { return job.count; }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const auto input = [&](int lane) { return job.inputs[index * kLanes + lane]; };
    const auto keep = [&](int row, const auto& value) {
      team.each([&](int lane) { job.results[(index * kRows + row) * kLanes + lane] = value(lane); });
    };
    const auto keep_uniform = [&](int row, int value) { keep(row, [&](int /*lane*/) { return value; }); };
    const auto keep_changed = [&](int row, const auto& change) {
      Lanes<int> values = team.map(input);
      change(values);
      keep(row, [&](int lane) { return values[lane]; });
    };

    keep_uniform(kSum, team.sum(input));
    keep_uniform(kMin, team.min(input));
    keep_uniform(kBallot, static_cast<int>(team.ballot([&](int lane) { return input(lane) > 0; })));

    team.once([&] { scratch.items[kItems] = index; });
    team.each(kItems, [&](int i) { scratch.items[i] = input(i % kLanes) + i; });
    keep(kShared, [&](int lane) { return scratch.items[kItems - 1 - lane] + scratch.items[kItems]; });

    for (int shift = 0; shift <= 5; ++shift) {
      keep_changed(kPrefixSum + shift, [&](Lanes<int>& values) { team.prefix_sum(values, 1 << shift); });
    }
    const auto triples = team.map([&](int lane) {
      return Triple{{static_cast<int16_t>(input(lane)), -1, static_cast<int16_t>(input(lane) >> 16)}};
    });
    for (int bits = 0; bits < kLanes; ++bits) {
      keep_changed(kSumAcross + bits, [&](Lanes<int>& values) { team.sum_across(values, bits); });
      keep_changed(kMinAcross + bits, [&](Lanes<int>& values) { team.min_across(values, bits); });
      keep_changed(kSwap + bits, [&](Lanes<int>& values) { values = team.swap(values, bits); });
      const Triple got = team.get(triples, bits);
      keep_uniform(kGet + bits, got.parts[2] * 65536 + (got.parts[0] & got.parts[1] & 0xFFFF));
    }
  }
};

}  // namespace warpenc::test
