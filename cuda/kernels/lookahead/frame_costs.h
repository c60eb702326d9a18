// The lookahead's estimates of what a source frame takes to code, as SATD at half size.
// Four lanes take a macroblock, so a team takes eight.
#pragma once

#include "cuda/kernels/lookahead/coarse_search.h"

namespace warpenc {

inline constexpr int kCostMbsPerTeam = kLanes / 4;

// What a macroblock is on its own: its intra cost, and its energy for adaptive quantisation.
struct Survey {
  static constexpr const char* kName = "survey";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    PyramidLevel level;
    const uint8_t* picture;
    const uint8_t* pyramid;
    uint16_t* intra_costs;
    uint16_t* fine_costs;  // The same for a quarter of the blocks at full size.
    // The geometric mean over its 4x4 blocks. Texture hides errors, but a lone edge or a slope does not.
    uint32_t* energies;
    uint32_t* importance;  // Cleared here.
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kCostMbsPerTeam); }

  // The best of flat, vertical and horizontal prediction of a 4x4 block from the source's own neighbours.
  static WARPENC_FN int intra_cost(const uint8_t* samples, int pitch) {
    const Block4 block = load_aligned_block(samples, pitch);
    const auto top = load<uint32_t>(samples - pitch);
    Block4 left;
    int sum = dot(top, splat(1), 4);
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) {
      left.row[y] = splat(samples[y * pitch - 1]);
      sum += samples[y * pitch - 1];
    }
    const uint32_t mean = splat(sum >> 3);
    return lesser(satd(block, {{mean, mean, mean, mean}}),
                  lesser(satd(block, {{top, top, top, top}}), satd(block, left)));
  }

  // The sum of log2 of four 4x4 blocks' energies, in 256ths. An energy is the squared deviation from the block's mean,
  // as if it filled the macroblock.
  static WARPENC_FN int log_energies(const Job& job, const MbPlace& mb, int quadrant) {
    int logs = 0;
    WARPENC_UNROLL
    for (int block = 4 * quadrant; block < 4 * quadrant + 4; ++block) {
      const Block4 pixels = load_aligned_block(job.picture + block_offset(job.layout, mb, block), job.layout.pitch);
      const int sum = sum_of(pixels);
      logs += log2_q8(16 * ssd(pixels, Block4{}) - sum * sum + 256);
    }
    return logs;
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const auto mb = team.map([&](int lane) {
      return place_of(job.layout, lesser(index * kCostMbsPerTeam + lane / 4, job.layout.mb_count() - 1));
    });
    auto costs = team.map([&](int lane) {
      const int offset = job.level.offset(8 * mb[lane].x + block_x(lane & 3), 8 * mb[lane].y + block_y(lane & 3));
      return intra_cost(job.pyramid + offset, job.level.pitch);
    });
    team.sum_across(costs, within(4));
    auto fine = team.map([&](int lane) {
      return intra_cost(job.picture + block_offset(job.layout, mb[lane], 4 * (lane & 3) + 3), job.layout.pitch_of(0));
    });
    team.sum_across(fine, within(4));
    auto logs = team.map([&](int lane) { return log_energies(job, mb[lane], lane & 3); });
    team.sum_across(logs, within(4));
    team.each([&](int lane) {
      const int at = index * kCostMbsPerTeam + lane / 4;
      if (lane % 4 != 0 || at >= job.layout.mb_count()) return;
      job.intra_costs[at] = static_cast<uint16_t>(costs[lane] + 8);
      job.fine_costs[at] = static_cast<uint16_t>(fine[lane]);
      job.energies[at] = exp2_q8(logs[lane] / kLumaBlocks - 8 * 256) - 256;
      job.importance[at] = 0;
    });
  }
};

// A frame's cost as an I-frame, a P-frame (one field) or a B-frame (two).
struct FrameCost {
  static constexpr const char* kName = "frame costs";
  using Scratch = NoScratch;
  struct Job {
    PyramidLevel level;
    int lists;
    int bi_weight;
    const uint8_t* current;
    const uint8_t* references[2];
    CoarseField fields[2];
    const uint16_t* intra_costs;
    uint16_t* bi_costs;  // Written for a B-frame, unless null.
    uint64_t* total;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.level.blocks(), kCostMbsPerTeam); }

  static WARPENC_FN int bi_cost(const Job& job, int mb, int block) {
    const int x = 8 * (mb % job.level.columns);
    const int y = 8 * (mb / job.level.columns);
    const Block4 past = coarse_prediction(job.references[0], job.level, x, y, block, job.fields[0].vectors[mb]);
    const Block4 future = coarse_prediction(job.references[1], job.level, x, y, block, job.fields[1].vectors[mb]);
    const uint8_t* source = job.current + job.level.offset(x + block_x(block), y + block_y(block));
    return satd(load_aligned_block(source, job.level.pitch), mix(past, future, job.bi_weight));
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const auto mb_of = [&](int lane) { return index * kCostMbsPerTeam + lane / 4; };
    const auto leads = [&](int lane) { return lane % 4 == 0 && mb_of(lane) < job.level.blocks(); };
    auto both = team.map([&](int lane) {
      return job.lists == 2 && mb_of(lane) < job.level.blocks() ? bi_cost(job, mb_of(lane), lane & 3) : 0xFFFF;
    });
    team.sum_across(both, within(4));
    const int total = team.sum([&](int lane) {
      if (!leads(lane)) return 0;
      int cost = lesser(job.intra_costs[mb_of(lane)], both[lane]);
      for (int list = 0; list < job.lists; ++list) cost = lesser(cost, job.fields[list].costs[mb_of(lane)]);
      return cost;
    });
    team.each([&](int lane) {
      if (job.bi_costs != nullptr && leads(lane)) job.bi_costs[mb_of(lane)] = static_cast<uint16_t>(both[lane]);
      if (lane == 0) atomic_add(job.total, static_cast<uint64_t>(total));
    });
  }
};

}  // namespace warpenc
