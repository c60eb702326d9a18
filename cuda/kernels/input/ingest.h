// Pictures in and out of the device's layout: the caller's frame in, the reconstruction and its error out.
#pragma once

#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/core/planes.h"

namespace warpenc {

// Copies a frame into a padded picture, repeating its edges. A lane writes 16 samples.
struct Ingest : ForEachDepth {
  static constexpr const char* kName = "ingest";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    InputPlane planes[3];
    Sample* picture;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.picture_samples() / 16, kLanes); }

  // `step` is in bytes.
  static WARPENC_FN Block4 gather(const uint8_t* row, int step, int x, int width) {
    constexpr int kDense = sizeof(Sample);
    if (step == kDense && x >= 0 && x + 16 <= width && reinterpret_cast<uintptr_t>(row + kDense * x) % 16 == 0) {
      return load<Block4>(row + kDense * x);
    }
    const auto at = [&](int i) { return load<Sample>(row + clamp(x + i, 0, width - 1) * step); };
    Block4 run;
    WARPENC_UNROLL
    for (int i = 0; i < 4; ++i) run.row[i] = row_of(at(4 * i), at(4 * i + 1), at(4 * i + 2), at(4 * i + 3));
    return run;
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const Layout& layout = job.layout;
    team.each([&](int lane) {
      const int first = 16 * (index * kLanes + lane);
      if (first >= layout.picture_samples()) return;
      const int plane = first >= 2 * layout.chroma_samples ? 0 : 1 + (first >= layout.chroma_samples);
      const int shift = plane != 0;
      const int within = first - (plane == 0 ? 2 : plane - 1) * layout.chroma_samples;
      const int y = within / layout.pitch_of(plane);
      const int x = within - y * layout.pitch_of(plane) - (kLumaPad >> shift);
      const InputPlane& input = job.planes[plane];
      const uint8_t* row =
          input.samples + input.pitch * clamp(y - (kLumaPad >> shift), 0, (layout.height >> shift) - 1);
      store(job.picture - layout.origin() + first, gather(row, input.step, x, layout.width >> shift));
    });
  }
};

// Crops a picture to packed I420, and sums its squared error. A team takes a row.
struct Inspect : ForEachDepth {
  static constexpr const char* kName = "inspect";
  using Scratch = NoScratch;
  struct Job {
    Layout layout;
    const Sample* picture;
    const Sample* source;
    Sample* packed;           // May be null.
    uint64_t* squared_error;  // By plane.
  };

  static constexpr int teams(const Job& job) { return PlaneRow::count(job.layout.height); }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const Layout& layout = job.layout;
    const PlaneRow place = PlaneRow::of(index, layout.height);
    const int plane = place.plane;
    const int y = place.y;
    const int width = plane == 0 ? layout.width : layout.width / 2;
    const Sample* row = job.picture + layout.offset(plane, 0, y);
    const Sample* original = job.source + layout.offset(plane, 0, y);
    const auto errors = team.map([&](int lane) {
      int sum = 0;
      for (int x = lane; x < width; x += kLanes) sum += (row[x] - original[x]) * (row[x] - original[x]);
      return sum;
    });
    // A lane has at most 256 * 1023^2, but a whole row could pass an int.
    const uint64_t high = team.sum([&](int lane) { return errors[lane] >> 16; });
    const uint64_t low = team.sum([&](int lane) { return errors[lane] & 0xFFFF; });
    team.once([&] { atomic_add(&job.squared_error[plane], (high << 16) + low); });
    if (job.packed == nullptr) return;
    Sample* out = job.packed + (plane == 0 ? index : index + layout.height) * width;
    team.each(width, [&](int x) { out[x] = row[x]; });
  }
};

}  // namespace warpenc
