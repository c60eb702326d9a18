// Quantisation by rate and distortion. A lane takes a run of eight coefficients in scan order, so a 4x4 block is two
// lanes and an 8x8 block eight. Each level is chosen on its own, then the block is cut where that pays best.
// Distortion is measured on the coefficients, so no inverse transform is needed to know a cost.
#pragma once

#include "cuda/kernels/h264/transform.h"

namespace warpenc::h264 {

struct Scaling {
  uint16_t multiplier;
  uint16_t weight;  // The square of this position's true step over the QP's nominal one, in 256ths.
};

struct alignas(16) RunScaling {
  Scaling at[8];
};

// Runs 0 to 7 are an 8x8 block's, 8 and 9 a 4x4 block's, and the last is for DCs.
inline constexpr int kRuns4x4 = 8;
inline constexpr int kRunOfDcs = 10;

struct ScalingTables {
  RunScaling runs[6][kRunOfDcs + 1];
};

constexpr ScalingTables make_scaling_tables() {
  constexpr double kSquaredStep[6] = {0.39685, 0.5, 0.62996, 0.79370, 1, 1.25992};
  constexpr double kNorm8[4] = {8, 289.0 / 32, 5, 289.0 / 32};  // Squared, of the basis functions.
  constexpr double kInverseNorm4[2] = {4, 2.5};
  constexpr double kGain4[2] = {4, 5};  // Of the forward and the inverse transform together.
  const auto rounded = [](double value) { return static_cast<uint16_t>((static_cast<int>(2 * value) + 1) / 2); };
  ScalingTables tables{};
  for (int rest = 0; rest < 6; ++rest) {
    for (int i = 0; i < 64; ++i) {
      const int x = i % 8;
      const int y = i / 8;
      const double scale = level_scale_8x8(rest, x, y);
      const double norm = kNorm8[x % 4] * kNorm8[y % 4];
      tables.runs[rest][scan_position(8, x, y) / 8].at[scan_position(8, x, y) % 8] = {
          rounded((1 << 24) / (scale * norm)), rounded(scale * scale * norm / 256 / kSquaredStep[rest])};
      if (x >= 4 || y >= 4) continue;
      const double scale_4 = level_scale_4x4(rest, x, y);
      tables.runs[rest][kRuns4x4 + scan_position(4, x, y) / 8].at[scan_position(4, x, y) % 8] = {
          rounded((1 << 21) / (scale_4 * kGain4[x % 2] * kGain4[y % 2])),
          rounded(scale_4 * scale_4 * kInverseNorm4[x % 2] * kInverseNorm4[y % 2] / 16 / kSquaredStep[rest])};
    }
    for (Scaling& dc : tables.runs[rest][kRunOfDcs].at) dc = tables.runs[rest][kRuns4x4].at[0];
  }
  return tables;
}

WARPENC_TABLE ScalingTables kScaling = make_scaling_tables();

// What a lane quantises.
struct RunSetup {
  int table;  // Negative for an idle lane.
  int qp;
  int halvings = kHalvings;
};

struct Quantised {
  Lanes<int> uncoded;   // The distortion of the lane's own run with no levels.
  Lanes<int> change;    // What its block's levels add to the cost: negative, or 0 where it has none.
  uint32_t coded_runs;  // By lane.
};

// A bit for each group of 16, from a bit for each run.
constexpr uint32_t groups_of(uint32_t runs) {
  runs = (runs | runs >> 1) & 0x55555555U;
  runs = (runs | runs >> 1) & 0x33333333U;
  runs = (runs | runs >> 2) & 0x0F0F0F0FU;
  runs = (runs | runs >> 4) & 0x00FF00FFU;
  return (runs | runs >> 8) & 0xFFFFU;
}

struct RunState {
  int steps[8];  // Magnitudes in 64ths of a step, then levels.
  int drop[8];   // The distortion of a zero.
  int weight[8];
  int density;
  int largest;
  int total;  // The change in cost if the block goes on past this run.
  int best;   // The same, if it ends in this run, at `length`.
  int length;
};

// A coefficient this large is never dropped, and the cap keeps sums in range.
inline constexpr int kDropCap = 16 << kStepBits;
// Below this, a level is never worth its bits.
inline constexpr int kLiveSteps = 36;

// The largest level is that of the luma DCs at QP 1: 16 * 1023 / 0.69, which 16 bits hold.
WARPENC_FN int measure_run(const int16_t* coefficients, const RunSetup& setup, RunState& state) {
  const Run run = setup.table < 0 ? Run{} : load<Run>(coefficients);
  const RunScaling scaling = kScaling.runs[setup.qp % 6][greater(setup.table, 0)];
  const int shift = (setup.table / 2 == kRuns4x4 / 2 ? 15 : 16) - kStepBits + setup.qp / 6 - setup.halvings;
  int uncoded = 0;
  state.density = 0;
  state.largest = 0;
  WARPENC_UNROLL
  for (int i = 0; i < 8; ++i) {
    state.steps[i] = (magnitude(run.at[i]) * scaling.at[i].multiplier + (1 << (shift - 1))) >> shift;
    state.weight[i] = scaling.at[i].weight;
    const int capped = lesser(state.steps[i], kDropCap);
    state.drop[i] = capped * capped * state.weight[i] >> 8;
    uncoded += state.drop[i];
    state.largest = greater(state.largest, state.steps[i]);
  }
  return uncoded;
}

WARPENC_FN void choose_levels(const CostModel& model, int lambda, bool first_run, RunState& state) {
  WARPENC_UNROLL
  for (const int steps : state.steps) state.density += steps >= kLiveSteps;
  const int density = state.density + (first_run ? model.first_run_density : 0);
  const int zero = lambda * (model.zero + model.zero_slope * density);
  const int one = lambda * (model.one - model.one_slope * density);
  const int two = lambda * (model.two - model.two_slope * density);
  state.total = 0;
  state.best = kHugeCost >> 3;
  state.length = 0;
#ifndef __CUDACC__
  if (state.density == 0) {  // A shortcut with the same result, which only a CPU gains from.
    for (int& level : state.steps) level = 0;
    state.total = 8 * zero;
    return;
  }
#endif
  WARPENC_UNROLL
  for (int i = 0; i < 8; ++i) {
    const int level = greater((state.steps[i] + model.rounding) >> kStepBits, 1);
    const int error = state.steps[i] - (level << kStepBits);
    const int rate = level == 1 ? one : one + two + (3 * lambda * log2_q4(greater(level - 1, 1)) >> 1);
    const int change = (error * error * state.weight[i] >> 8) - state.drop[i] + rate;
    const bool kept = change < zero && state.steps[i] >= kLiveSteps;
    state.steps[i] = kept ? level : 0;
    state.total += kept ? change : zero;
    if (kept && state.total < state.best) {
      state.best = state.total;
      state.length = i + 1;
    }
  }
}

// Quantises 32 runs in blocks of kWidth lanes; setup(lane) gives a RunSetup. `block_bits` is what a block pays for
// having levels. `levels` is null where only the costs are wanted, and is written only for blocks that have levels.
template <int kWidth>
WARPENC_FN Quantised quantise(auto& team, const CostModel& model, int lambda, int block_bits, const auto& setup,
                              const int16_t* coefficients, int16_t* levels) {
  Lanes<RunState> state;
  Quantised result;
  result.uncoded = team.map([&](int lane) { return measure_run(coefficients + 8 * lane, setup(lane), state[lane]); });
  result.change = team.map([](int /*lane*/) { return 0; });
  result.coded_runs = 0;
  if (team.ballot(
          [&](int lane) { return state[lane].largest >= (levels == nullptr ? model.paying_steps : kLiveSteps); }) == 0)
    return result;

  auto before = team.map([&](int lane) {
    choose_levels(model, lambda, lane % kWidth == 0, state[lane]);
    return state[lane].total;
  });
  team.prefix_sum(before, kWidth);
  using RunKey = CostKey<3>;
  auto ending = team.map([&](int lane) {
    const int change = before[lane] + state[lane].best + lambda * block_bits;
    return RunKey::of(state[lane].length > 0 ? lesser(change, 0) : 0, lane % kWidth);
  });
  team.min_across(ending, within(kWidth));
  result.change = team.map([&](int lane) { return RunKey::cost(ending[lane]); });
  const auto kept = team.map([&](int lane) {
    const int last_run = RunKey::index(ending[lane]);
    return ending[lane] >= 0 || lane % kWidth > last_run ? 0 : lane % kWidth < last_run ? 8 : state[lane].length;
  });
  result.coded_runs = team.ballot([&](int lane) { return kept[lane] > 0 && state[lane].length > 0; });
  if (levels == nullptr) return result;

  team.each([&](int lane) {
    if (ending[lane] >= 0) return;
    Run run = load<Run>(coefficients + 8 * lane);
    WARPENC_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int level = i < kept[lane] ? state[lane].steps[i] : 0;
      run.at[i] = static_cast<int16_t>(run.at[i] < 0 ? -level : level);
    }
    store(levels + 8 * lane, run);
  });
  return result;
}

}  // namespace warpenc::h264
