// Sums from which the host fits a fade: a frame's samples against their motion-compensated prediction.
#pragma once

#include "cuda/kernels/lookahead/frame_costs.h"

namespace warpenc {

// Luma is at half size. y is the frame, r the reference as it stands, and x the reference moved to match.
struct BrightnessSums {
  enum Index { kSamples, kR, kRR, kRY, kX, kXX, kXY, kY, kYY, kCbR, kCbY, kCrR, kCrY, kCount };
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

  struct Terms {
    int of[BrightnessSums::kCount];
  };

  static WARPENC_FN Terms terms(const Job& job, const MbPlace& mb, int block) {
    const Layout& layout = job.layout;
    const Mv vector = job.vectors[mb.index];
    const int left = 8 * mb.x + block_x(block);
    const int top = 8 * mb.y + block_y(block);
    const Block4 x = coarse_prediction(job.pyramids[0], job.level, 8 * mb.x, 8 * mb.y, block, vector);
    const Block4 r = load_aligned_block(job.pyramids[0] + job.level.offset(left, top), job.level.pitch);
    const Block4 y = load_aligned_block(job.pyramids[1] + job.level.offset(left, top), job.level.pitch);
    const auto chroma = [&](int picture, int plane) {
      return sum_of(
          load_aligned_block(job.pictures[picture] + layout.offset(plane, left, top), layout.pitch_of(plane)));
    };
    const int rr = ssd(r, Block4{});
    const int xx = ssd(x, Block4{});
    const int yy = ssd(y, Block4{});
    return {{16, sum_of(r), rr, (rr + yy - ssd(r, y)) / 2, sum_of(x), xx, (xx + yy - ssd(x, y)) / 2, sum_of(y), yy,
             chroma(0, 1), chroma(1, 1), chroma(0, 2), chroma(1, 2)}};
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

// Copies a pyramid with its brightness changed, so that motion can be searched through a fade. A lane takes a word.
struct Brighten {
  static constexpr const char* kName = "brightness";
  using Scratch = NoScratch;
  struct Job {
    const uint8_t* from;
    uint8_t* to;
    int bytes;
    int scale;  // Both in 64ths.
    int offset;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.bytes / 4, kLanes); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.each([&](int lane) {
      const int byte = 4 * (index * kLanes + lane);
      if (byte < job.bytes) store(job.to + byte, weigh(load<uint32_t>(job.from + byte), job.scale, job.offset));
    });
  }
};

}  // namespace warpenc
