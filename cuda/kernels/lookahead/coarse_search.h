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

struct CoarseJob {
  const uint8_t* current;
  const uint8_t* reference;
  PyramidLevel level;
  PyramidLevel parent;
  CoarseField field;
  int rounds;  // Of refining between samples, at half size.
  int range;   // How far WideSearch looks at this level: 0 if it does not run, or a power of two from 8.
};

// Straying from the expected vector costs a little, which keeps flat areas coherent.
WARPENC_FN int straying_cost(Mv vector, Mv expected) { return vector_bits(vector, expected) >> 3; }

// Tries every whole position in range. A team takes a block of 8x8, and a lane eight positions below each other.
struct WideSearch {
  static constexpr const char* kName = "coarse search";
  using Scratch = NoScratch;
  using Job = CoarseJob;

  static constexpr int teams(const Job& job) { return job.level.blocks(); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    using Key = CostKey<15>;
    const PyramidLevel& level = job.level;
    const int x = 8 * (index % level.columns);
    const int y = 8 * (index / level.columns);
    const int side = 2 * job.range;
    const auto position = [&](int i) {
      return Mv::of(4 * (((i >> 3) & (side - 1)) - job.range),
                    4 * (8 * (i >> (3 + highest_bit(side))) + (i & 7) - job.range));
    };
    const int key = team.min([&](int lane) {
      int best = INT32_MAX;
      WARPENC_NO_UNROLL
      for (int run = 8 * lane; run < side * side; run += 8 * kLanes) {
        const Mv first = position(run);
        const int left = x + first.x() / 4;
        const int top = y + first.y() / 4;
        if (left < -8 || left > 8 * level.columns || top < -8 || top > 8 * level.rows) continue;
        WARPENC_UNROLL
        for (int down = 0; down < 8; ++down) {
          const int sad =
              sad_8x8(job.current + level.offset(x, y), job.reference + level.offset(left, top), level.pitch, down);
          best = lesser(
              best, Key::of(sad + straying_cost(Mv::of(first.x(), first.y() + 4 * down), Mv::of(0, 0)), run + down));
        }
      }
      return best;
    });
    team.once([&] { job.field.vectors[level.first_block + index] = position(Key::index(key)); });
  }
};

// Descends from the best of the nine nearest parents' vectors, zero and WideSearch's. A lane takes a block of 8x8.
struct CoarseSearch {
  static constexpr const char* kName = "coarse search";
  static constexpr int kOccupancy = 24;
  static constexpr int kSteps = 2;
  static constexpr int kCloseSad = 2 * 64;  // A start that matches this well is not looked around.
  using Scratch = NoScratch;
  using Job = CoarseJob;

  static constexpr int teams(const Job& job) { return divide_up(job.level.blocks(), kLanes); }

  static constexpr Mv moved(Mv from, int x, int y) { return Mv::of(from.x() + x, from.y() + y); }
  // Left, right, up and down.
  static constexpr Mv beside(Mv from, int side, int step) {
    return moved(from, side < 2 ? (2 * side - 1) * step : 0, side < 2 ? 0 : (2 * side - 5) * step);
  }

  // Where two lines of opposite slope through three costs meet, in quarters of their distance from the middle one.
  static constexpr int between(int before, int middle, int after) {
    const int slope = greater(before, after) - middle;
    const int lean = 4 * (before - after);
    if (middle == 0 || slope <= 0) return 0;
    return (lean > slope) + (lean > 3 * slope) - (lean < -slope) - (lean < -3 * slope);
  }

  struct Block {
    const Job& job;
    int x;
    int y;
    Mv expected{};
    Mv best = Mv::unused();
    int best_cost = INT32_MAX;
    int best_sad = 0;

    [[nodiscard]] WARPENC_FN Mv of_parent(int i) const {
      if (job.parent.columns == 0) return Mv::of(0, 0);
      const int column = clamp(x / 16 + (i + 1) % 3 - 1, 0, job.parent.columns - 1);
      const int row = clamp(y / 16 + (i / 3 + 1) % 3 - 1, 0, job.parent.rows - 1);
      const Mv vector = job.field.vectors[job.parent.first_block + row * job.parent.columns + column];
      return Mv::of((2 * vector.x() + 2) & ~3, (2 * vector.y() + 2) & ~3);
    }

    WARPENC_FN void consider(Mv vector, int sad) {
      const int cost = sad + straying_cost(vector, expected);
      if (cost >= best_cost) return;
      best = vector;
      best_cost = cost;
      best_sad = sad;
    }

    // At whole samples. Returns the SAD.
    WARPENC_FN int attempt(Mv vector) {
      const PyramidLevel& level = job.level;
      const int to = level.offset(clamp(x + (vector.x() >> 2), -8, 8 * level.columns),
                                  clamp(y + (vector.y() >> 2), -8, 8 * level.rows));
      const int sad = sad_8x8(job.current + level.offset(x, y), job.reference + to, level.pitch);
      consider(vector, sad);
      return sad;
    }

    WARPENC_FN void start(int index) {
      expected = of_parent(0);
      Mv last = Mv::unused();
      WARPENC_NO_UNROLL
      for (int i = 0; i < 10 + (job.range > 0); ++i) {
        const Mv vector = i < 9    ? of_parent(i)
                          : i == 9 ? Mv::of(0, 0)
                                   : job.field.vectors[job.level.first_block + index];
        if (vector != best && vector != last) attempt(vector);
        last = vector;
      }
    }

    // Fine texture has no slope to descend, so this tries every position within two samples.
    WARPENC_FN void look_around() {
      const PyramidLevel& level = job.level;
      const Mv centre = best;
      const int top = clamp(y + (centre.y() >> 2) - 2, -12, 8 * level.rows);
      WARPENC_NO_UNROLL
      for (int across = -2; across <= 2; ++across) {
        const uint8_t* first =
            job.reference + level.offset(clamp(x + (centre.x() >> 2) + across, -8, 8 * level.columns), top);
        WARPENC_UNROLL
        for (int down = 0; down < 5; ++down) {
          consider(moved(centre, 4 * across, 4 * (down - 2)),
                   sad_8x8(job.current + level.offset(x, y), first, level.pitch, down));
        }
      }
    }

    // Returns where the least cost seems to lie between samples.
    WARPENC_FN Mv descend() {
      WARPENC_NO_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        const Mv centre = best;
        const auto sad_at = [&](int side) { return attempt(beside(centre, side, 4)); };
        const int sads[4] = {sad_at(0), sad_at(1), sad_at(2), sad_at(3)};
        attempt(moved(centre, sads[0] < sads[1] ? -4 : 4, sads[2] < sads[3] ? -4 : 4));
        if (best == centre)
          return moved(best, between(sads[0], best_sad, sads[1]), between(sads[2], best_sad, sads[3]));
      }
      return best;
    }

    [[nodiscard]] WARPENC_FN int satd_at(Mv vector) const {
      int sum = 0;
      WARPENC_NO_UNROLL
      for (int block = 0; block < 4; ++block) {
        const uint8_t* source = job.current + job.level.offset(x + block_x(block), y + block_y(block));
        sum += satd(load_aligned_block(source, job.level.pitch),
                    coarse_prediction(job.reference, job.level, x, y, block, vector));
      }
      return sum;
    }

    // By SATD: the guess and the whole vector. Then each round tries the four sides of the best, and the corner between
    // the better two: first half a sample away, and then a quarter.
    WARPENC_FN void refine(Mv guess) {
      const Mv whole = best;
      best_cost = INT32_MAX;
      Mv centre = guess;
      int rise_x = 0;
      int rise_y = 0;
      WARPENC_NO_UNROLL
      for (int i = -2; i < 5 * job.rounds && best_cost > 0; ++i) {
        const int side = i % 5;
        const int step = i < 5 ? 2 : 1;
        if (side == 0) centre = best;
        if (i == -1 && whole == guess) continue;
        const Mv corner = moved(centre, rise_x > 0 ? -step : step, rise_y > 0 ? -step : step);
        const Mv vector = i == -2 ? guess : i == -1 ? whole : side < 4 ? beside(centre, side, step) : corner;
        const int cost = satd_at(vector);
        rise_x = side == 0 ? -cost : rise_x + (side == 1 ? cost : 0);
        rise_y = side == 2 ? -cost : rise_y + (side == 3 ? cost : 0);
        if (cost < best_cost) best = vector;
        best_cost = lesser(cost, best_cost);
      }
    }
  };

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int first) {
    team.each([&](int lane) {
      const int index = kLanes * first + lane;
      if (index >= job.level.blocks()) return;
      Block block{job, 8 * (index % job.level.columns), 8 * (index / job.level.columns)};
      block.start(index);
      if (block.best_sad > kCloseSad) block.look_around();
      Mv vector = block.descend();
      if (job.level.first_block == 0) {
        block.refine(vector);
        vector = block.best;
        job.field.costs[index] = static_cast<uint16_t>(block.best_cost);
      }
      job.field.vectors[job.level.first_block + index] = vector;
    });
  }
};

}  // namespace warpenc
