// Puts a macroblock's levels into its record. See record.h for their form.
#pragma once

#include "cuda/kernels/h264/transform.h"

namespace warpenc::h264 {

// Takes room for a macroblock's record, and enters it in the index.
WARPENC_FN uint8_t* reserve_record(auto& team, const FrameJob& job, int mb, int bytes) {
  auto& picture = *reinterpret_cast<PictureRecord*>(job.records);
  Lanes<uint32_t> offset{};
  team.each(1, [&](int lane) {
    offset[lane] = first_record_offset(job.layout.mb_count()) +
                   atomic_add(&picture.size, static_cast<uint32_t>(round_up(bytes, 4)));
    store(job.records + first_record_offset(mb), offset[lane]);
  });
  return job.records + team.get(offset, 0);
}

// Rate control learns how these compare with the true size, so only the proportions matter.
WARPENC_FN void add_estimate(auto& team, const FrameJob& job, int bits) {
  team.once([&] { atomic_add(&reinterpret_cast<PictureRecord*>(job.records)->bits, static_cast<uint64_t>(bits)); });
}

// A lane takes the group whose turn it has.
struct LevelRecord {
  struct Group {
    uint16_t sent;  // A bit for each level.
    uint16_t large;
  };

  const int16_t* levels;
  uint32_t coded_turns;
  Lanes<Group> groups;
  int count;
  int large_count;

  static WARPENC_FN LevelRecord of(auto& team, const int16_t* levels, uint32_t coded_groups) {
    const uint32_t coded_turns = by_turn(coded_groups);
    const auto groups = team.map([&](int lane) {
      if (!has_bit(coded_turns, lane)) return Group{};
      const int16_t* own = levels + 16 * group_at_turn(lane);
      const Run runs[2] = {load<Run>(own), load<Run>(own + 8)};
      uint32_t sent = 0;
      uint32_t large = 0;
      WARPENC_UNROLL
      for (int i = 0; i < 16; ++i) {
        sent |= (runs[i / 8].at[i % 8] != 0) << i;
        large |= (magnitude(runs[i / 8].at[i % 8]) >= -kLargeLevel) << i;
      }
      return Group{static_cast<uint16_t>(sent), static_cast<uint16_t>(large)};
    });
    const int counts =
        team.sum([&](int lane) { return count_bits(groups[lane].sent) | count_bits(groups[lane].large) << 16; });
    return {levels, coded_turns, groups, counts & 0xFFFF, counts >> 16};
  }

  // The first of the lane's levels that `rest` has a bit for.
  [[nodiscard]] WARPENC_FN int level_at(int lane, uint32_t rest) const {
    return levels[16 * group_at_turn(lane) + lowest_bit(rest)];
  }

  [[nodiscard]] WARPENC_FN int bytes() const { return 2 * count_bits(coded_turns) + count + 2 * large_count; }

  WARPENC_FN void write(auto& team, uint8_t* out) const {
    auto before =
        team.map([&](int lane) { return count_bits(groups[lane].sent) | count_bits(groups[lane].large) << 16; });
    team.prefix_sum(before, kLanes);
    team.each([&](int lane) {
      const Group group = groups[lane];
      if (group.sent == 0) return;
      store(out + 2 * count_bits(coded_turns & bits_below(lane)), group.sent);
      uint8_t* small = out + 2 * count_bits(coded_turns) + (before[lane] & 0xFFFF);
      uint8_t* large = out + 2 * count_bits(coded_turns) + count + 2 * (before[lane] >> 16);
      for (uint32_t rest = group.sent; rest != 0; rest &= rest - 1) {
        const int level = level_at(lane, rest);
        const bool fits = magnitude(level) < -kLargeLevel;
        *small++ = static_cast<uint8_t>(fits ? level : kLargeLevel);
        if (fits) continue;
        *large++ = static_cast<uint8_t>(level);
        *large++ = static_cast<uint8_t>(level >> 8);
      }
    });
  }

  [[nodiscard]] WARPENC_FN int estimate_bits(auto& team) const {
    const int sixteenths = team.sum([&](int lane) {
      int sum = groups[lane].sent == 0 ? 0 : 40 + 6 * highest_bit(groups[lane].sent);
      for (uint32_t rest = groups[lane].sent; rest != 0; rest &= rest - 1) {
        sum += 52 + 2 * log2_q4(magnitude(level_at(lane, rest)));
      }
      return sum;
    });
    return (sixteenths + 8) / 16;
  }
};

}  // namespace warpenc::h264
