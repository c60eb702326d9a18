// Lists the macroblocks that a kernel has work for, so that the teams of a convoy all have some, and of one kind.
// The list's order differs from run to run, and changes no result.
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

enum class Load { kNone, kLight, kHeavy };

// Kernel::load_of(job, macroblock) says what it has to do there. Heavy work is listed from the start, and light work
// from the end. A lane takes a macroblock.
template <class Kernel>
struct ListWork {
  static constexpr const char* kName = "list work";
  using Job = FrameJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kLanes); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const int count = job.layout.mb_count();
    Lanes<Load> loads{};
    team.each([&](int lane) {
      loads[lane] = kLanes * index + lane < count ? Kernel::load_of(job, kLanes * index + lane) : Load::kNone;
    });
    const uint32_t heavy = team.ballot([&](int lane) { return loads[lane] == Load::kHeavy; });
    const uint32_t light = team.ballot([&](int lane) { return loads[lane] == Load::kLight; });
    Lanes<uint32_t> places{};
    team.each(2, [&](int lane) {
      Shortlist& list = job.work.shortlists[Kernel::kPurpose];
      places[lane] = atomic_add(lane == 0 ? &list.heavy : &list.light,
                                static_cast<uint32_t>(count_bits(lane == 0 ? heavy : light)));
    });
    const uint32_t first_heavy = team.get(places, 0);
    const uint32_t first_light = team.get(places, 1);
    team.each([&](int lane) {
      const uint32_t mb = kLanes * index + lane;
      if (has_bit(heavy, lane)) job.work.listed[first_heavy + count_bits(heavy & bits_below(lane))] = mb;
      if (has_bit(light, lane)) job.work.listed[count - 1 - first_light - count_bits(light & bits_below(lane))] = mb;
    });
  }
};

// The macroblock at a place of the list, or -1.
WARPENC_FN int listed_mb(const FrameJob& job, Purpose purpose, int place) {
  const Shortlist list = job.work.shortlists[purpose];
  const bool filled =
      place < static_cast<int>(list.heavy) || job.layout.mb_count() - place <= static_cast<int>(list.light);
  return filled ? static_cast<int>(job.work.listed[place]) : -1;
}

}  // namespace warpenc::h264
