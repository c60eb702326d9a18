// Chooses among each macroblock's options, a row at a time, as the cheapest path along the row.
//
// In a B-frame a vector is predicted from the last one sent in its row, so this is all the dependence there is. In a
// P-frame the row above counts too, and its estimate stands in for it. No wavefront is needed either way: the host
// takes the differences from the final vectors, so a wrong estimate costs only bits.
#pragma once

#include "cuda/kernels/lookahead/assign_qp.h"
#include "cuda/kernels/mpeg4/matching.h"

namespace warpenc::mpeg4 {

struct Settle : RowKernel {
  static constexpr const char* kName = "settle";
  static constexpr int kOccupancy = 16;
  static constexpr int kConvoy = 1;
  static constexpr int kStretch = 16;  // Macroblocks that are fetched at once.
  static constexpr int kUnreached = 1 << 27;

  // The cheapest way through the row so far that ends in one option.
  struct Path {
    int cost;
    Mv carried[2];  // What the next macroblock is predicted from: by list in a B-frame, the left quadrants in a
                    // P-frame.
    int bits;       // Of the last vectors.
  };
  struct Scratch {
    Options options[kStretch];
    Around around[kStretch];
    Path paths[kOptions];
    Path steps[kOptions][kOptions];
    uint8_t from[kMaxMbWidth][kOptions];
    uint8_t bits[kMaxMbWidth][kOptions];
    uint8_t taken[kMaxMbWidth];
  };

  static WARPENC_FN Path extend(const Job& job, const VectorCoding (&codings)[2], Around around, const Choice& option,
                                Path path) {
    if (option.mode == Mode::kNone || path.cost >= kUnreached) return {kUnreached, {}, 0};
    path.bits = 0;
    WARPENC_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (job.type == PictureType::kP) {
        around.left[i] = path.carried[i];
        path.carried[i] = option.motion.mv[0][2 * i + 1];
      } else if (const Mv mv = option.motion.mv[i][0]; option.mode > Mode::kDirect && mv.used()) {
        path.bits += codings[i].bits(mv, path.carried[i]);
        path.carried[i] = mv;
      }
    }
    if (job.type == PictureType::kP) path.bits = vectors_bits(codings[0], around, option);
    path.cost += option.cost + 16 * path.bits;
    return path;
  }

  static WARPENC_FN int cheapest(const Path* paths) {
    int key = INT32_MAX;
    WARPENC_UNROLL
    for (int i = 0; i < kOptions; ++i) key = lesser(key, OptionKey::of(paths[i].cost, i));
    return OptionKey::index(key);
  }

  static WARPENC_FN void advance(auto& team, Scratch& scratch, const Job& job, const VectorCoding (&codings)[2],
                                 int x) {
    const int least = scratch.paths[cheapest(scratch.paths)].cost;
    team.each(kOptions * kOptions, [&](int lane) {
      Path path = scratch.paths[lane % kOptions];
      if (path.cost < kUnreached) path.cost -= least;
      scratch.steps[lane / kOptions][lane % kOptions] =
          extend(job, codings, scratch.around[x % kStretch], scratch.options[x % kStretch].of[lane / kOptions], path);
    });
    team.each(kOptions, [&](int option) {
      const int from = cheapest(scratch.steps[option]);
      scratch.paths[option] = scratch.steps[option][from];
      scratch.from[x][option] = static_cast<uint8_t>(from);
      scratch.bits[x][option] = static_cast<uint8_t>(scratch.paths[option].bits);
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int row) {
    constexpr int kPieces = sizeof(Options) / sizeof(Block4);
    const int width = job.layout.mb_width;
    const Options* options = job.work.options + row * width;
    const VectorCoding codings[2] = {coding_of(job, 0), coding_of(job, 1)};
    team.each(kOptions, [&](int i) { scratch.paths[i] = {}; });
    WARPENC_NO_UNROLL
    for (int x = 0; x < width; ++x) {
      if (x % kStretch == 0) {
        const int count = lesser(width - x, kStretch);
        team.each(count * kPieces, [&](int i) {
          store(reinterpret_cast<Block4*>(scratch.options) + i,
                load<Block4>(reinterpret_cast<const Block4*>(options + x) + i));
        });
        team.each(count, [&](int i) {
          scratch.around[i] = job.type == PictureType::kP ? estimated_around(job, x + i, row) : Around{};
        });
      }
      advance(team, scratch, job, codings, x);
    }
    team.once([&] {
      for (int x = width - 1, option = cheapest(scratch.paths); x >= 0; option = scratch.from[x--][option]) {
        scratch.taken[x] = static_cast<uint8_t>(option);
      }
    });
    team.each(width, [&](int x) {
      Choice choice = options[x].of[scratch.taken[x]];
      choice.bits += scratch.bits[x][scratch.taken[x]];
      job.work.chosen[row * width + x] = choice;
      if (job.type == PictureType::kP) job.work.motion[row * width + x] = choice.motion;
    });
  }
};

}  // namespace warpenc::mpeg4
