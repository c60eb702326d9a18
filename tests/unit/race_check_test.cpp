// The race-checking backend must find races that are planted, and none once they are mended.
#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "cuda/runtime/checked_launch.h"
#include "tests/support/random.h"
#include "tests/unit/in_order.h"

namespace warpenc::test {
namespace {

constexpr int kSide = 4;
constexpr int kTeams = kSide * kSide;
constexpr int kSeeds = 64;

using Cells = std::array<int, kTeams * kLanes>;

struct Planted {
  using Scratch = std::array<int, kLanes>;
  struct Job {
    Wavefront wavefront;
    Cells* cells;
    bool mended;
    int variant;
  };
  static constexpr int teams(const Job& /*job*/) { return kTeams; }
};

// In the first team, lane `variant / kLanes` reads what lane `variant % kLanes` writes in the same phase.
struct LaneRace : Planted {
  static void run(auto& team, Scratch& scratch, const Job& job, int index) {
    if (index > 0) return;
    const auto write = [&](int lane) { scratch[lane] = 1; };
    team.each([&](int lane) { scratch[lane] = 0; });
    if (job.mended) team.each(write);
    team.each([&](int lane) {
      if (!job.mended) write(lane);
      if (lane == job.variant / kLanes) (*job.cells)[0] = scratch[job.variant % kLanes];
    });
  }
};

// Team `variant / kTeams` reads what team `variant % kTeams` writes in the same launch.
struct TeamRace : Planted {
  static void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.once([&] {
      Cells& cells = *job.cells;
      cells[index] = 1;
      if (index == job.variant / kTeams) cells[kTeams] = cells[job.mended ? index : job.variant % kTeams];
    });
  }
};

// Each macroblock adds up its left and its upper right neighbour, but forgets to wait for the one that `variant` names.
struct MissingWait : Planted {
  static constexpr bool kWavefront = true;

  static void run(auto& team, Scratch& /*scratch*/, const Job& job, int mb) {
    const auto neighbour = [&](int lane) {
      if (lane == 0 && mb % kSide > 0) return mb - 1;
      return lane == 1 && mb >= kSide && mb % kSide < kSide - 1 ? mb - kSide + 1 : -1;
    };
    team.receive(job.wavefront, [&](int lane) {
      return job.mended || lane != job.variant ? Wavefront::kSlots * neighbour(lane) : -1;
    });
    const int sum = team.sum([&](int lane) { return neighbour(lane) < 0 ? 0 : (*job.cells)[neighbour(lane)]; });
    team.once([&] {
      (*job.cells)[mb] = sum + 1;
      team.send(job.wavefront, Wavefront::kSlots * mb, 0);
    });
  }
};

// Entry `variant` is read but never written.
struct UnwrittenScratch : Planted {
  static void run(auto& team, Scratch& scratch, const Job& job, int index) {
    team.each([&](int lane) {
      if (job.mended || lane != job.variant) scratch[lane] = 0;
    });
    team.each([&](int lane) { (*job.cells)[index * kLanes + lane] = scratch[kLanes - 1 - lane]; });
  }
};

// How many seeds give another result than the run in order.
template <class Kernel>
int count_alarms(int variant, bool mended) {
  std::array<uint32_t, 1 + kTeams> order{kTeams};
  std::iota(order.begin() + 1, order.end(), 0);
  const auto result_of = [&](const auto& launch) {
    Cells cells{};
    std::array<uint64_t, kTeams * Wavefront::kSlots> mail{};
    Planted::Job job{{}, &cells, mended, variant};
    Wavefront::Control control;
    job.wavefront.control = &control;
    job.wavefront.order = order.data();
    job.wavefront.mail = mail.data();
    job.wavefront.stamp = 1;
    launch(job);
    return cells;
  };
  const Cells in_order = result_of(run_in_order<Kernel>);
  int alarms = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto checked = [&](const Planted::Job& job) { runtime::run_checked<Kernel>(hash(seed, 0, 0), &job, 1); };
    alarms += result_of(checked) != in_order;
  }
  return alarms;
}

template <class Kernel>
void expect_found(int variant) {
  EXPECT_GT(count_alarms<Kernel>(variant, false), 0) << "variant " << variant;
  EXPECT_EQ(count_alarms<Kernel>(variant, true), 0) << "variant " << variant;
}

TEST(RaceCheck, FindsARaceBetweenAnyTwoLanes) {
  for (int pair = 0; pair < kLanes * kLanes; ++pair) {
    if (pair / kLanes != pair % kLanes) expect_found<LaneRace>(pair);
  }
}

TEST(RaceCheck, FindsARaceBetweenAnyTwoTeams) {
  for (int pair = 0; pair < kTeams * kTeams; ++pair) {
    if (pair / kTeams != pair % kTeams) expect_found<TeamRace>(pair);
  }
}

TEST(RaceCheck, FindsAMissingWait) {
  for (const int neighbour : {0, 1}) expect_found<MissingWait>(neighbour);
}

TEST(RaceCheck, FindsAReadOfUnwrittenScratch) {
  for (const int entry : {0, kLanes - 1}) expect_found<UnwrittenScratch>(entry);
}

}  // namespace
}  // namespace warpenc::test
