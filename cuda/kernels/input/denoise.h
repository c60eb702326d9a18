// Averages each sample with those of its neighbours that are like it, and with the last output where nothing moved.
#pragma once

#include "cuda/kernels/core/planes.h"

namespace warpenc {

// A team takes a row.
struct Denoise : ForEachDepth {
  static constexpr const char* kName = "denoise";
  using Scratch = NoScratch;
  struct Job {
    Extent size;
    InputPlane planes[3];
    int strength;            // About the noise's standard deviation, in levels of 8 bits.
    const Sample* previous;  // Null for the first frame.
    int depth;
    Sample* packed;
  };

  static constexpr int teams(const Job& job) { return PlaneRow::count(job.size.height); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    constexpr int kMostKept = 44;  // Of the last output, in 64ths.
    const PlaneRow row = PlaneRow::of(index, job.size.height);
    const Extent size = job.size.of_plane(row.plane);
    const InputPlane plane = job.planes[row.plane];
    const int start = job.size.start_of(row.plane);
    const int reach = 4 * job.strength << kExtraBits;
    team.each(size.width, [&](int x) {
      const int own = plane.sample(x, row.y);
      int sum = 2 * reach * own;
      int weights = 2 * reach;
      int change = 0;
      WARPENC_UNROLL
      for (int i = 0; i < 9; ++i) {
        const int u = clamp(x + i % 3 - 1, 0, size.width - 1);
        const int v = clamp(row.y + i / 3 - 1, 0, size.height - 1);
        const int sample = plane.sample(u, v);
        const int weight = greater(reach - magnitude(sample - own), 0);
        sum += weight * sample;
        weights += weight;
        if (job.previous != nullptr) change += sample - job.previous[start + v * size.width + u];
      }
      const int at = start + row.y * size.width + x;
      int value = 16 * sum / weights;
      if (job.previous != nullptr) {
        // Noise cancels over the nine samples, and motion does not.
        const int difference = 16 * job.previous[at] - value;
        const int motion = greater(16 * magnitude(change) / 3, 2 * magnitude(difference));
        value += difference * clamp(2 * kMostKept - 3 * motion / reach, 0, kMostKept) / 64;
      }
      job.packed[at] = static_cast<Sample>((value + 8) >> 4);
    });
  }
};

}  // namespace warpenc
