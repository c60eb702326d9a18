// Repeats a reference's edges into its padding, for vectors that point outside it.
#pragma once

#include "cuda/kernels/mpeg4/vop_job.h"

namespace warpenc::mpeg4 {

// A team takes a row of the padded luma plane, and the first half of them one of each chroma plane too.
struct Pad {
  static constexpr const char* kName = "pad";
  using Job = VopJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& job) { return 16 * job.layout.mb_height + 2 * kLumaPad; }

  static WARPENC_FN void pad_row(auto& team, const Job& job, int plane, int row) {
    const int pad = plane == 0 ? kLumaPad : kChromaPad;
    const int width = (plane == 0 ? 16 : 8) * job.layout.mb_width;
    const int height = (plane == 0 ? 16 : 8) * job.layout.mb_height;
    if (row >= height + 2 * pad) return;
    const uint8_t* from = job.picture + job.layout.offset(plane, 0, clamp(row - pad, 0, height - 1));
    uint8_t* to = job.picture + job.layout.offset(plane, 0, row - pad);
    team.each(pad / 2, [&](int i) {
      store(to + (4 * i < pad ? -pad : width - pad) + 4 * i, splat(from[4 * i < pad ? 0 : width - 1]));
    });
    if (from != to) team.each(width / 4, [&](int i) { store(to + 4 * i, load<uint32_t>(from + 4 * i)); });
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int row) {
    for (int plane = 0; plane < 3; ++plane) pad_row(team, job, plane, row);
  }
};

}  // namespace warpenc::mpeg4
