// Gives each macroblock of an I- or P-frame the quantiser nearest to its QP that the syntax can reach.
//
// The quantiser runs on from one macroblock to the next. It changes by at most 2, and never in a skip or with four
// vectors. That makes a chain through the whole slice, which two passes break: in the first each lane runs a row from
// another quantiser, and the second looks up where the rows above lead. A B-frame keeps one quantiser, since direct
// mode cannot change it, so there lambda alone follows the QP.
#pragma once

#include "cuda/kernels/lookahead/assign_qp.h"
#include "cuda/kernels/mpeg4/vop_job.h"

namespace warpenc::mpeg4 {

struct Steer : RowKernel {
  static constexpr const char* kName = "steer quantiser";

  // A macroblock keeps any quantiser from `low` to `high`, and else moves towards `wanted`.
  struct alignas(4) Wish {
    uint8_t low;
    uint8_t high;
    uint8_t wanted;

    [[nodiscard]] constexpr int after(int quantiser) const {
      return quantiser >= low && quantiser <= high ? quantiser : clamp(wanted, quantiser - 2, quantiser + 2);
    }
  };
  struct Scratch {
    Wish wishes[kMaxMbWidth];
  };

  static WARPENC_FN Wish wish_of(const Job& job, int mb) {
    const auto at = [&](int offset) { return static_cast<uint8_t>(Wanted::at(job.qps_q8[mb] + offset).quantiser()); };
    const Choice& choice = job.work.chosen[mb];
    const bool may_change = job.type == PictureType::kI || choice.mode == Mode::kIntra ||
                            (choice.mode == Mode::kOneVector && choice.pattern != 0);
    return may_change ? Wish{at(-job.model.hysteresis), at(job.model.hysteresis), at(0)} : Wish{0, kMaxQuantiser, 0};
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int row) {
    const int width = job.layout.mb_width;
    team.each(width, [&](int x) { scratch.wishes[x] = wish_of(job, row * width + x); });
    if (job.first_pass) {
      return team.each([&](int lane) {
        int quantiser = lane;
        for (int x = 0; x < width; ++x) quantiser = scratch.wishes[x].after(quantiser);
        job.work.row_ends[kLanes * row + lane] = static_cast<uint8_t>(quantiser);
      });
    }
    team.once([&] {
      int above = row;
      while (!job.starts_slice(above)) --above;
      int quantiser = Wanted::at(job.qps_q8[above * width]).quantiser();
      for (; above < row; ++above) quantiser = job.work.row_ends[kLanes * above + quantiser];
      for (int x = 0; x < width; ++x) {
        quantiser = scratch.wishes[x].after(quantiser);
        job.work.quantisers[row * width + x] = static_cast<uint8_t>(quantiser);
      }
    });
  }
};

}  // namespace warpenc::mpeg4
