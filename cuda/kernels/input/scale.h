// A separable polyphase scaler. Columns go first, so that the wider pass reads whole rows. A team takes a row.
#pragma once

#include "cuda/kernels/core/planes.h"

namespace warpenc {

// For each output sample: its first input sample, which may lie outside, and then `taps` weights.
struct ScaleFilter {
  static constexpr int kBits = 14;

  const int32_t* phases;
  int taps;

  WARPENC_FN int apply(int output, int inputs, const auto& input) const {
    const int32_t* phase = phases + int64_t{output} * (taps + 1);
    int sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += phase[1 + tap] * input(clamp(phase[0] + tap, 0, inputs - 1));
    return sum;
  }
};

struct ScaleKernel : ForEachDepth {
  static constexpr const char* kName = "scale";
  static constexpr int kFractionBits = 14 - kDepth;  // Between the passes, which leaves a bit for ringing.
  using Scratch = NoScratch;
  struct Job {
    Extent source;
    InputPlane planes[3];
    ScaleFilter down[2];  // For luma and for chroma.
    ScaleFilter across[2];
    int16_t* between;  // Packed, with the source's width and the final height.
    Extent size;
    int depth;
    Sample* packed;

    [[nodiscard]] constexpr int16_t* row_between(PlaneRow row) const {
      return between +
             (Extent{source.width, size.height}.start_of(row.plane) + row.y * source.of_plane(row.plane).width);
    }
  };

  static constexpr int teams(const Job& job) { return PlaneRow::count(job.size.height); }
  static constexpr int rounded(int sum, int bits) { return (sum + (1 << (bits - 1))) >> bits; }
};

struct ScaleDown : ScaleKernel {
  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const PlaneRow row = PlaneRow::of(index, job.size.height);
    const Extent source = job.source.of_plane(row.plane);
    const InputPlane plane = job.planes[row.plane];
    const ScaleFilter filter = job.down[row.plane > 0];
    int16_t* out = job.row_between(row);
    team.each(source.width, [&](int x) {
      const int sum = filter.apply(row.y, source.height, [&](int y) { return plane.sample(x, y); });
      out[x] = static_cast<int16_t>(rounded(sum, ScaleFilter::kBits - kFractionBits));
    });
  }
};

struct ScaleAcross : ScaleKernel {
  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const PlaneRow row = PlaneRow::of(index, job.size.height);
    const int width = job.size.of_plane(row.plane).width;
    const ScaleFilter filter = job.across[row.plane > 0];
    const int16_t* in = job.row_between(row);
    Sample* out = job.packed + (job.size.start_of(row.plane) + row.y * width);
    team.each(width, [&](int x) {
      const int sum = filter.apply(x, job.source.of_plane(row.plane).width, [&](int at) { return in[at]; });
      out[x] = static_cast<Sample>(clip_pixel(rounded(sum, ScaleFilter::kBits + kFractionBits)));
    });
  }
};

}  // namespace warpenc
