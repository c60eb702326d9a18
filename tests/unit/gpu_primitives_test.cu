// The kernels' building blocks on the GPU, where they are other instructions.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <vector>

#include "cuda/runtime/gpu_launch.cuh"
#include "tests/support/backend.h"
#include "tests/support/gpu_memory.cuh"
#include "tests/unit/primitive_check.h"
#include "tests/unit/team_check.h"

namespace warpenc::test {
namespace {

// For a kernel whose job is its inputs, its number of teams, its results and `more`. What it leaves unwritten is -1.
template <class Kernel, class Input>
std::vector<int> run_on_gpu(const std::vector<Input>& inputs, size_t teams, size_t results_per_team, const auto& launch,
                            auto... more) {
  std::vector<int> results(teams * results_per_team);
  const size_t input_bytes = inputs.size() * sizeof(Input);
  const size_t result_bytes = results.size() * sizeof(int);
  const DeviceBuffer in = allocate(input_bytes);
  const DeviceBuffer out = allocate(result_bytes);
  check(cudaMemcpy(in.get(), inputs.data(), input_bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(out.get(), 0xFF, result_bytes));
  const typename Kernel::Job job{reinterpret_cast<const Input*>(in.get()), static_cast<int>(teams),
                                 reinterpret_cast<int*>(out.get()), more...};
  check(static_cast<cudaError_t>(launch(job)));
  check(cudaMemcpy(results.data(), out.get(), result_bytes, cudaMemcpyDeviceToHost));
  return results;
}

WARPENC_BACKEND_SUITE(GpuPrimitives, "cuda");

TEST_P(GpuPrimitives, EqualTheirPlainTwins) {
  const auto launch = [](const PrimitiveCheck::Job& job) {
    return runtime::entry_points_for<PrimitiveCheck>(job).gpu(nullptr, &job, 1);
  };
  for (const int depth : {8, 10}) {
    const std::vector<SamplePair> pairs = sample_pairs(depth);
    EXPECT_TRUE(all_agree(run_on_gpu<PrimitiveCheck>(pairs, pairs.size(), kLanes, launch, depth))) << depth << " bits";
  }
}

TEST_P(GpuPrimitives, WarpTeamEqualsLoopTeam) {
  const std::vector<int> inputs = team_inputs();
  const std::vector<int> expected = loop_team_results(inputs);
  const auto launch = [](const TeamCheck::Job& job) { return runtime::launch_on_gpu<TeamCheck>(nullptr, &job, 1); };
  const std::vector<int> results =
      run_on_gpu<TeamCheck>(inputs, inputs.size() / kLanes, TeamCheck::kRows * kLanes, launch);
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(results[i], expected[i]) << "team " << i / kLanes / TeamCheck::kRows << ", row "
                                       << i / kLanes % TeamCheck::kRows << ", lane " << i % kLanes;
  }
}

}  // namespace
}  // namespace warpenc::test
