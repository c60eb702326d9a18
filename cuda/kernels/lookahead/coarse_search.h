// Motion between two source frames, from the smallest level of their pyramids to the largest.
#pragma once

#include "cuda/kernels/core/bilinear.h"
#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/core/vector.h"
#include "cuda/kernels/lookahead/pyramid.h"

namespace warpenc {

// One frame's motion against another. Vectors are in quarter samples of their own level.
struct CoarseField {
  Mv* vectors;      // For all levels; those of the macroblocks come first.
  uint16_t* costs;  // By macroblock: the SATD at half size.
};

// One of the four 4x4 blocks of the 8x8 block at (x, y), moved by `vector`.
WARPENC_FN Block4 coarse_prediction(const uint8_t* pyramid, const PyramidLevel& level, int x, int y, int block,
                                    Mv vector) {
  return bilinear_block(pyramid + level.offset(0, 0), level.pitch,
                        clamp(8 * (x + block_x(block)) + 2 * vector.x(), -64, 64 * level.columns),
                        clamp(8 * (y + block_y(block)) + 2 * vector.y(), -64, 64 * level.rows));
}

// A team takes a block of 8x8, and each lane a candidate.
struct CoarseSearch {
  static constexpr const char* kName = "coarse search";
  using Scratch = NoScratch;
  struct Job {
    const uint8_t* current;
    const uint8_t* reference;
    PyramidLevel level;
    PyramidLevel parent;
    CoarseField field;
    int rounds;  // Between samples, at half size: 0 to 2.
    int range;   // How far to look at every position: 0 or a power of two. A level with parents also looks near theirs.
  };

  static constexpr int teams(const Job& job) { return job.level.blocks(); }

  struct Block {
    const Job& job;
    int x;
    int y;
    Mv expected;

    // Whole samples only. Straying from the expected vector costs a little, which keeps flat areas coherent.
    [[nodiscard]] WARPENC_FN int cost(Mv vector) const {
      const PyramidLevel& level = job.level;
      const int to = level.offset(clamp(x + (vector.x() >> 2), -8, 8 * level.columns),
                                  clamp(y + (vector.y() >> 2), -8, 8 * level.rows));
      return sad_8x8(job.current + level.offset(x, y), job.reference + to, level.pitch) +
             (vector_bits(vector, expected) >> 3);
    }

    // Ties go to the first.
    WARPENC_FN Mv best_of(auto& team, int count, const auto& candidate) const {
      using Key = CostKey<15>;
      const int key = team.min([&](int lane) {
        int best = INT32_MAX;
        WARPENC_NO_UNROLL
        for (int i = lane; i < count; i += kLanes) best = lesser(best, Key::of(cost(candidate(i)), i));
        return best;
      });
      return candidate(Key::index(key));
    }
  };

  static WARPENC_FN Mv search_widely(auto& team, const Block& block, int range) {
    const int side = 2 * range;  // A power of two.
    const int shift = highest_bit(side);
    return block.best_of(team, side * side,
                         [&](int i) { return Mv::of(4 * ((i & (side - 1)) - range), 4 * ((i >> shift) - range)); });
  }

  static WARPENC_FN Mv search_near_parents(auto& team, const Job& job, int column, int row, Mv other) {
    const auto parent = [&](int i) {
      const int x = clamp(column / 2 + i % 3 - 1, 0, job.parent.columns - 1);
      const int y = clamp(row / 2 + i / 3 - 1, 0, job.parent.rows - 1);
      const Mv vector = job.field.vectors[job.parent.first_block + y * job.parent.columns + x];
      return Mv::of(2 * vector.x(), 2 * vector.y());
    };
    const Block block{job, 8 * column, 8 * row, parent(4)};
    // The nine parents as they are, then nudged down and to the right, since they are only good to two samples.
    const Mv start = block.best_of(team, 29, [&](int i) {
      if (i >= 27) return i == 27 ? Mv::of(0, 0) : other;
      const Mv vector = parent(i % 9);
      return Mv::of(vector.x() + 4 * (i >= 18), vector.y() + 4 * (i >= 9 && i < 18));
    });
    return block.best_of(team, 25, [&](int i) {
      return Mv::of(start.x() + 4 * ((i + 2) % 5 - 2), start.y() + 4 * ((i / 5 + 2) % 5 - 2));
    });
  }

  // Four lanes take a candidate. The first round has the centre in place of one corner.
  static WARPENC_FN void refine(auto& team, const Job& job, int index, int x, int y, Mv best) {
    const auto source = team.map([&](int lane) {
      return load_aligned_block(job.current + job.level.offset(x + block_x(lane & 3), y + block_y(lane & 3)),
                                job.level.pitch);
    });
    int best_cost = INT32_MAX;
    if (job.rounds == 0) {
      const PyramidLevel& level = job.level;
      const uint8_t* to = job.reference + level.offset(clamp(x + (best.x() >> 2), -8, 8 * level.columns),
                                                       clamp(y + (best.y() >> 2), -8, 8 * level.rows));
      best_cost = team.sum([&](int lane) {
        return lane < 4 ? satd(source[lane], load_block(to + block_y(lane) * level.pitch + block_x(lane), level.pitch))
                        : 0;
      });
    }
    WARPENC_NO_UNROLL
    for (int step = 2; step > 2 - job.rounds && best_cost > 0; --step) {
      const auto candidate = [&](int i) {
        const int cell = step == 2 ? (i + 4) % 9 : i + (i >= 4);
        return Mv::of(best.x() + step * (cell % 3 - 1), best.y() + step * (cell / 3 - 1));
      };
      auto costs = team.map([&](int lane) {
        return satd(source[lane], coarse_prediction(job.reference, job.level, x, y, lane & 3, candidate(lane >> 2)));
      });
      team.sum_across(costs, within(4));
      using Key = CostKey<3>;
      const int key = team.min([&](int lane) { return Key::of(costs[lane], lane >> 2); });
      if (Key::cost(key) < best_cost) {
        best_cost = Key::cost(key);
        best = candidate(Key::index(key));
      }
    }
    team.once([&] {
      job.field.vectors[index] = best;
      job.field.costs[index] = static_cast<uint16_t>(best_cost);
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const int row = index / job.level.columns;
    const int column = index - row * job.level.columns;
    Mv best = Mv::of(0, 0);
    if (job.range > 0) best = search_widely(team, Block{job, 8 * column, 8 * row, best}, job.range);
    if (job.parent.columns > 0) best = search_near_parents(team, job, column, row, best);
    if (job.level.first_block == 0) {
      refine(team, job, index, 8 * column, 8 * row, best);
    } else {
      team.once([&] { job.field.vectors[job.level.first_block + index] = best; });
    }
  }
};

}  // namespace warpenc
