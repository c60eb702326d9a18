// Makes a picture a reference: pads it, and adds the half-sample planes. They come from H.264's six taps (clause
// 8.4.2.2.1), or from MPEG-4's two.
#pragma once

#include "cuda/kernels/core/picture.h"

namespace warpenc {

struct InterpolateJob {
  Layout layout;
  const uint8_t* from;
  uint8_t* to;  // May be the same picture.
};

// A lane takes a strip of 4x8 samples of the padded luma plane, and of 4x2 in each chroma plane.
template <bool kSixTaps>
struct InterpolateKernel {
  static constexpr int kOccupancy = 20;
  static constexpr const char* kName = "interpolate";
  static constexpr int kRows = 8;
  using Job = InterpolateJob;
  using Scratch = NoScratch;

  static constexpr int columns(const Layout& layout) { return 4 * layout.mb_width + kLumaPad / 2; }
  static constexpr int strips(const Layout& layout) {
    return columns(layout) * (16 * layout.mb_height + 2 * kLumaPad) / kRows;
  }
  static constexpr int teams(const Job& job) { return divide_up(strips(job.layout), kLanes); }

  // Reads only inside the picture, which this kernel does not write.
  static WARPENC_FN uint32_t padded_word(const uint8_t* row, int x, int width) {
    const auto word = load<uint32_t>(row + clamp(x, 0, width - 4));
    return x < 0 ? splat(byte_of(word, 0)) : x >= width ? splat(byte_of(word, 3)) : word;
  }

  static WARPENC_FN int filter(const int* v) {
    return kSixTaps ? v[0] + v[5] - 5 * (v[1] + v[4]) + 20 * (v[2] + v[3]) : 16 * (v[2] + v[3]);
  }

  static WARPENC_FN void luma_strip(const Job& job, int x, int top) {
    const Layout& layout = job.layout;
    const int width = 16 * layout.mb_width;
    const int height = 16 * layout.mb_height;
    int whole[4][kRows + 5];
    int across[4][kRows + 5];
    WARPENC_UNROLL
    for (int i = 0; i < kRows + 5; ++i) {
      const uint8_t* row = job.from + clamp(top + i - 2, 0, height - 1) * layout.pitch;
      const uint32_t words[4] = {padded_word(row, x - 4, width), padded_word(row, x, width),
                                 padded_word(row, x + 4, width), 0};
      WARPENC_UNROLL
      for (int k = 0; k < 4; ++k) {
        const int word = (k + 2) / 4;
        const int tail =
            !kSixTaps ? 0 : dot(slide(words[word + 1], words[word + 2], (k + 2) % 4), pack(-5, 1, 0, 0), 0);
        across[k][i] = dot(slide(words[word], words[word + 1], (k + 2) % 4),
                           kSixTaps ? pack(1, -5, 20, 20) : pack(0, 0, 16, 16), tail);
        whole[k][i] = byte_of(words[1], k);
      }
      if (i < 5) continue;
      const int y = top + i - 5;
      uint8_t* out = job.to + y * layout.pitch + x;
      const auto put = [&](int plane, const auto& sample) {
        store(out + plane * layout.luma_bytes, pack_clipped(sample(0), sample(1), sample(2), sample(3)));
      };
      if (job.from != job.to || x < 0 || x >= width || y < 0 || y >= height)
        put(0, [&](int k) { return whole[k][i - 3]; });
      put(1, [&](int k) { return (across[k][i - 3] + 16) >> 5; });
      put(2, [&](int k) { return (filter(&whole[k][i - 5]) + 16) >> 5; });
      put(3, [&](int k) { return (filter(&across[k][i - 5]) + 512) >> 10; });
    }
  }

  static WARPENC_FN void chroma_strip(const Job& job, int plane, int x, int top) {
    const Layout& layout = job.layout;
    const int width = 8 * layout.mb_width;
    const int height = 8 * layout.mb_height;
    if (job.from == job.to && x >= 0 && x < width && top >= 0 && top < height) return;
    for (int y = top; y < top + kRows / 2; ++y) {
      const uint8_t* row = job.from + layout.offset(plane, 0, clamp(y, 0, height - 1));
      store(job.to + layout.offset(plane, x, y), padded_word(row, x, width));
    }
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.each([&](int lane) {
      const int strip = index * kLanes + lane;
      if (strip >= strips(job.layout)) return;
      const int column = strip % columns(job.layout);
      const int top = strip / columns(job.layout) * kRows - kLumaPad;
      luma_strip(job, 4 * column - kLumaPad, top);
      chroma_strip(job, 1 + column % 2, 4 * (column / 2) - kChromaPad, top / 2);
    });
  }
};

using Interpolate = InterpolateKernel<true>;
using InterpolateLinearly = InterpolateKernel<false>;

}  // namespace warpenc
