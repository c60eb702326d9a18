// Makes a picture a reference, in the planes of half_planes.h. Half samples come from H.264's six taps (clause
// 8.4.2.2.1), or from MPEG-4's two.
#pragma once

#include "cuda/kernels/core/six_taps.h"
#include "cuda/kernels/motion/half_planes.h"

namespace warpenc {

struct InterpolateJob {
  Layout layout;
  const Sample* picture;
  Sample* planes;
};

// A lane takes a patch of 4x8 samples of a strip: in luma, of all four.
template <bool kSixTaps>
struct InterpolateKernel {
  static constexpr int kOccupancy = 20;
  static constexpr const char* kName = "interpolate";
  static constexpr int kRows = 8;
  static constexpr int kWords = Strips::kPitch / 4;
  using Job = InterpolateJob;
  using Scratch = NoScratch;

  static constexpr int patches(const Strips& strips, int columns) { return columns * kWords * strips.rows / kRows; }
  static constexpr int teams(const Job& job) {
    const Strips strips = Strips::of(job.layout);
    return divide_up(patches(strips, strips.luma_columns + strips.chroma_columns()), kLanes);
  }

  // The picture's own padding is not read.
  static WARPENC_FN Row4 padded_word(const Sample* row, int x, int width) {
    const auto word = load<Row4>(row + clamp(x, 0, width - 4));
    return x < 0 ? splat(sample_of(word, 0)) : x >= width ? splat(sample_of(word, 3)) : word;
  }

  // Scaled as six taps are.
  static WARPENC_FN Four mean_of(const Four& a, const Four& b) {
    const auto at = [&](int i) { return 16 * (a.at[i] + b.at[i]); };
    return {{at(0), at(1), at(2), at(3)}};
  }

  static WARPENC_FN Four down(const Four* rows) { return kSixTaps ? six_taps_down(rows) : mean_of(rows[2], rows[3]); }

  static WARPENC_FN void luma_patch(const Job& job, int x, int top, Sample* first) {
    const Layout layout = job.layout;
    const int width = 16 * layout.mb_width;
    const int strip_samples = Strips::of(layout).strip_samples();
    Row4 words[kRows + 5];
    Four whole[kRows + 5];
    Four across[kRows + 5];
    WARPENC_UNROLL
    for (int i = 0; i < kRows + 5; ++i) {
      const Sample* row = job.picture + clamp(top + i - 2, 0, 16 * layout.mb_height - 1) * layout.pitch;
      const Row4 right = padded_word(row, x + 4, width);
      words[i] = padded_word(row, x, width);
      whole[i] = widen(words[i]);
      across[i] = kSixTaps ? six_taps_across(padded_word(row, x - 4, width), words[i], right)
                           : mean_of(whole[i], widen(slide(words[i], right, 1)));
      if (i < 5) continue;
      Sample* out = first + (i - 5) * Strips::kPitch;
      store(out, words[i - 3]);
      store(out + strip_samples, narrow(across[i - 3], 5));
      store(out + 2 * strip_samples, narrow(down(whole + i - 5), 5));
      store(out + 3 * strip_samples, narrow(down(across + i - 5), 10));
    }
  }

  static WARPENC_FN void chroma_patch(const Job& job, int plane, int x, int top, Sample* first) {
    const Layout& layout = job.layout;
    WARPENC_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Sample* row = job.picture + layout.offset(plane, 0, clamp(top + i, 0, 8 * layout.mb_height - 1));
      store(first + i * Strips::kPitch, padded_word(row, x, 8 * layout.mb_width));
    }
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const Strips strips = Strips::of(job.layout);
    team.each([&](int lane) {
      const int patch = index * kLanes + lane;
      const int column = patch / patches(strips, 1);
      const int within = patch - column * patches(strips, 1);
      const int x = 4 * (within % kWords);
      const int y = kRows * (within / kWords);
      Sample* out = job.planes + y * Strips::kPitch + x;
      if (column < strips.luma_columns) {
        return luma_patch(job, Strips::kWidth * column + x - Strips::kPad, y - Strips::kPad,
                          out + 4 * column * strips.strip_samples());
      }
      const int of_chroma = column - strips.luma_columns;
      if (of_chroma >= strips.chroma_columns()) return;
      const int lower = 2 * y >= strips.rows;
      chroma_patch(job, 1 + lower, Strips::kWidth * of_chroma + x - Strips::kPad / 2,
                   y - (lower * strips.rows + Strips::kPad) / 2,
                   out + (4 * strips.luma_columns + of_chroma) * strips.strip_samples());
    });
  }
};

struct Interpolate : InterpolateKernel<true>, ForEachDepth {};
using InterpolateLinearly = InterpolateKernel<false>;

}  // namespace warpenc
