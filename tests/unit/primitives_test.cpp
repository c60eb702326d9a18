// The kernels' building blocks on the CPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <span>
#include <vector>

#include "cuda/kernels/input/ingest.h"
#include "cuda/runtime/kernel.h"
#include "cuda/runtime/thread_pool.h"
#include "tests/support/cpu_targets.h"
#include "tests/unit/primitive_check.h"
#include "tests/unit/team_check.h"

namespace warpenc::test {
namespace {

TEST(Primitives, EqualTheirPlainTwins) {
  runtime::ThreadPool threads(1);
  for (const int depth : {8, 10}) {
    const std::vector<SamplePair> pairs = sample_pairs(depth);
    for_each_cpu_target([&] {
      std::vector<int> faults(pairs.size() * kLanes, -1);
      const PrimitiveCheck::Job job{pairs.data(), static_cast<int>(pairs.size()), faults.data(), depth};
      runtime::entry_points_for<PrimitiveCheck>(job).cpu(threads, &job, 1);
      EXPECT_TRUE(all_agree(faults)) << depth << " bits";
    });
  }
}

// Sixteen coefficients of 4 * 255, halved. Sums in 16 bits would overflow here first.
TEST(Primitives, TheInputsReachTheLargestSatd) {
  int largest = 0;
  for (const SamplePair& pair : sample_pairs(8)) {
    const auto block = [](const void* bytes) {
      return load_block(static_cast<const uint8_t*>(bytes), SamplePair::kPitch);
    };
    largest = std::max(largest, plain::satd(block(pair.a), block(pair.b)));
  }
  EXPECT_EQ(largest, 16 * 4 * 255 / 2);
}

TEST(Primitives, TheWidestDeepRowHoldsTheLargestError) {
  const Layout layout = Layout::of(8192, 2, 10);
  const std::vector<uint16_t> black(layout.picture_samples());
  const std::vector<uint16_t> white(layout.picture_samples(), 1023);
  const auto picture = [&](const auto& samples) { return reinterpret_cast<const uint8_t*>(&samples[layout.origin()]); };
  uint64_t errors[3] = {};
  const Inspect::Job job{layout, picture(black), picture(white), nullptr, errors};
  runtime::ThreadPool threads(1);
  runtime::entry_points_for<Inspect>(job).cpu(threads, &job, 1);
  EXPECT_EQ(errors[0], uint64_t{2} * 8192 * 1023 * 1023);
}

// What one row of TeamCheck must hold, from the description in portable.h.
int expected_result(std::span<const int> inputs, int team, int row, int lane) {
  const auto fold = [&](bool take_min, const auto& counts) {
    int result = take_min ? INT32_MAX : 0;
    for (int other = 0; other < kLanes; ++other) {
      if (counts(other)) result = take_min ? std::min(result, inputs[other]) : result + inputs[other];
    }
    return result;
  };
  const auto across = [&](int bits) { return [=](int other) { return (other | bits) == (lane | bits); }; };
  if (row >= TeamCheck::kGet) return inputs[row - TeamCheck::kGet];
  if (row >= TeamCheck::kSwap) return inputs[lane ^ (row - TeamCheck::kSwap)];
  if (row >= TeamCheck::kMinAcross) return fold(true, across(row - TeamCheck::kMinAcross));
  if (row >= TeamCheck::kSumAcross) return fold(false, across(row - TeamCheck::kSumAcross));
  if (const int shift = row - TeamCheck::kPrefixSum; shift >= 0) {
    return fold(false, [&](int other) { return other < lane && other >> shift == lane >> shift; });
  }
  if (const int item = TeamCheck::kItems - 1 - lane; row == TeamCheck::kShared) {
    return inputs[item % kLanes] + item + team;
  }
  if (row != TeamCheck::kBallot) return fold(row == TeamCheck::kMin, across(kLanes - 1));
  uint32_t positive = 0;
  for (int other = 0; other < kLanes; ++other) positive |= uint32_t{inputs[other] > 0} << other;
  return static_cast<int>(positive);
}

TEST(Primitives, LoopTeamDoesWhatThePhasesPromise) {
  const std::vector<int> inputs = team_inputs();
  const std::vector<int> results = loop_team_results(inputs);
  for (int i = 0; i < std::ssize(results); ++i) {
    const int team = i / kLanes / TeamCheck::kRows;
    const int row = i / kLanes % TeamCheck::kRows;
    ASSERT_EQ(results[i], expected_result(std::span(inputs).subspan(team * kLanes), team, row, i % kLanes))
        << "team " << team << ", row " << row << ", lane " << i % kLanes;
  }
}

}  // namespace
}  // namespace warpenc::test
