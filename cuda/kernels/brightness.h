// Sums from which the host fits a fade: a frame's samples against their motion-compensated prediction.
#pragma once

#include "cuda/kernels/frame_costs.h"

namespace warpenc {

// Luma is at half size. x is the reference and y the frame.
struct BrightnessSums {
  enum Index { kSamples, kX, kY, kXX, kXY, kYY, kCbX, kCbY, kCrX, kCrY, kCount };
  uint64_t of[kCount];
};

// A lane takes a 4x4 block of each plane.
struct Brightness {
  static constexpr const char* kName = "brightness";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    PyramidLevel level;
    const uint8_t* pictures[2];  // The reference, then the frame.
    const uint8_t* pyramids[2];
    const Mv* vectors;
    BrightnessSums* sums;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kCostMbsPerTeam); }

  static WARPENC_FN int sum_of(const Block4& block) {
    return dot(block.row[0], splat(1),
               dot(block.row[1], splat(1), dot(block.row[2], splat(1), dot(block.row[3], splat(1), 0))));
  }

  struct Terms {
    int of[BrightnessSums::kCount];
  };

  static WARPENC_FN Terms terms(const Job& job, const MbPlace& mb, int block) {
    const Layout& layout = job.layout;
    const Mv vector = job.vectors[mb.index];
    const int left = 8 * mb.x + block_x(block);
    const int top = 8 * mb.y + block_y(block);
    const Block4 x = coarse_prediction(job.pyramids[0], job.level, 8 * mb.x, 8 * mb.y, block, vector);
    const Block4 y = load_aligned_block(job.pyramids[1] + job.level.offset(left, top), job.level.pitch);
    const auto chroma = [&](int picture, int plane) {
      const int dx = picture == 0 ? (vector.x() + 2) >> 2 : 0;
      const int dy = picture == 0 ? (vector.y() + 2) >> 2 : 0;
      const int offset =
          layout.offset(plane, clamp(left + dx, -8, 8 * layout.mb_width), clamp(top + dy, -8, 8 * layout.mb_height));
      return sum_of(load_block(job.pictures[picture] + offset, layout.pitch_of(plane)));
    };
    const int xx = ssd(x, Block4{});
    const int yy = ssd(y, Block4{});
    return {{16, sum_of(x), sum_of(y), xx, (xx + yy - ssd(x, y)) / 2, yy, chroma(0, 1), chroma(1, 1), chroma(0, 2),
             chroma(1, 2)}};
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const auto own = team.map([&](int lane) {
      const int mb = index * kCostMbsPerTeam + lane / 4;
      return mb < job.layout.mb_count() ? terms(job, place_of(job.layout, mb), lane & 3) : Terms{};
    });
    WARPENC_UNROLL
    for (int i = 0; i < BrightnessSums::kCount; ++i) {
      const int sum = team.sum([&](int lane) { return own[lane].of[i]; });
      team.once([&] { atomic_add(&job.sums->of[i], static_cast<uint64_t>(sum)); });
    }
  }
};

}  // namespace warpenc
