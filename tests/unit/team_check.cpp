#include "tests/unit/team_check.h"

#include "tests/support/random.h"
#include "tests/unit/in_order.h"

namespace warpenc::test {

std::vector<int> team_inputs() {
  Random random(2);
  std::vector<int> inputs;
  for (const int reach : {0, 1, 1, 100, 1 << 16, 1 << 25, 1 << 25}) {
    for (int lane = 0; lane < kLanes; ++lane) inputs.push_back(random.between(-reach, reach));
  }
  return inputs;
}

std::vector<int> loop_team_results(const std::vector<int>& inputs) {
  std::vector<int> results(inputs.size() * TeamCheck::kRows);
  run_in_order<TeamCheck>({inputs.data(), static_cast<int>(inputs.size()) / kLanes, results.data()});
  return results;
}

}  // namespace warpenc::test
