// Which QPs are sent in place of the wanted ones.
#include "cuda/kernels/h264/smooth_qp.h"

#include <gtest/gtest.h>

#include <vector>

#include "cuda/runtime/in_order.h"

namespace warpenc::h264 {
namespace {

using Qps = std::vector<uint8_t>;

// A row of a P-frame. A cost is in bits, and 0 for a macroblock without a residual.
Qps sent(const Qps& wanted, const std::vector<int>& costs, const std::vector<int8_t>& regions = {}) {
  FrameJob job{};
  job.layout = Layout::of(16 * static_cast<int>(wanted.size()), 16);
  job.type = SliceType::kP;
  std::vector<uint8_t> plans;
  std::vector<Survivors> survivors;
  for (const int cost : costs) {
    plans.push_back(cost > 0 ? kPlanCoded : kPlanUncoded);
    survivors.emplace_back().best_cost = job.model.cost_of_bits(cost);
  }
  Qps result(wanted.size());
  job.qps = wanted.data();
  job.callers_offsets = regions.empty() ? nullptr : regions.data();
  job.work.plans = plans.data();
  job.work.survivors = survivors.data();
  job.work.sent_qps = result.data();
  runtime::loop_over_teams<SmoothQp>(&job, 0, SmoothQp::teams(job));
  return result;
}

TEST(SmoothQp, CheapMacroblocksShareAQp) { EXPECT_EQ(sent({28, 32, 29, 31}, {30, 30, 30, 30}), (Qps{30, 30, 30, 30})); }

TEST(SmoothQp, CostlyMacroblocksKeepTheirOwn) { EXPECT_EQ(sent({26, 31, 26}, {900, 900, 900}), (Qps{26, 31, 26})); }

TEST(SmoothQp, OnlyThoseThatSendAQpCount) { EXPECT_EQ(sent({29, 45, 45, 31}, {30, 0, 0, 30}), (Qps{30, 45, 45, 30})); }

TEST(SmoothQp, ACallersRegionKeepsItsQp) {
  EXPECT_EQ(sent({30, 29, 29, 30}, {30, 30, 30, 30}, {0, -1, -1, 0}), (Qps{30, 29, 29, 30}));
}

TEST(SmoothQp, NoQpStraysFarOrBeyondTheWantedOnes) {
  for (const int highest : {21, 30, 51}) {
    Qps wanted;
    for (int i = 0; i < 300; ++i) wanted.push_back(highest - i * i % 21);
    const Qps result = sent(wanted, std::vector(wanted.size(), 10));
    for (size_t i = 0; i < wanted.size(); ++i) {
      EXPECT_NEAR(result[i], wanted[i], SmoothQp::kReach) << i;
      EXPECT_LE(result[i], highest) << i;
      EXPECT_GE(result[i], highest - 20) << i;
    }
  }
  EXPECT_EQ(sent({1, 51, 2}, {10, 10, 10}), (Qps{1, 51, 2}));
}

}  // namespace
}  // namespace warpenc::h264
