// A kernel that holds each tuned primitive against its plain twin or an obvious loop, on either processor.
#pragma once

#include <cstdint>

#include "cuda/kernels/core/bilinear.h"
#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/core/six_taps.h"

namespace warpenc::test {

// Each lane reads at its own offset, which covers every alignment.
struct alignas(16) SamplePair {
  static constexpr int kPitch = 48;
  static constexpr int kRows = 9;
  // Room for either depth.
  uint16_t a[kRows * kPitch];
  uint16_t b[kRows * kPitch];
};

struct PrimitiveCheck : ForEachDepth {
  static constexpr const char* kName = "primitives";
  using Scratch = NoScratch;
  struct Job {
    const SamplePair* pairs;
    int count;
    int* faults;  // For each lane of each pair: 0, or the line of a comparison that failed.
    int depth;
  };
  static constexpr int kPitch = SamplePair::kPitch;

  static constexpr int teams(const Job& job) { return job.count; }

  static WARPENC_FN Row4 word_at(const Sample* p) { return row_of(p[0], p[1], p[2], p[3]); }

  static WARPENC_FN int check_bytes(const Sample* a, const Sample* b) {
    const Row4 left = word_at(a);
    const Row4 right = word_at(b);
    for (int i = 0; i < 4; ++i) {
      if (sample_of(average(left, right), i) != (a[i] + b[i] + 1) / 2) return __LINE__;
      for (int weight = 0; weight <= 64; ++weight) {
        const int blended = (a[i] * (64 - weight) + b[i] * weight + 32) / 64;
        if (sample_of(blend(left, right, weight), i) != blended) return __LINE__;
        if (sample_of(mix(left, right, weight), i) != blended) return __LINE__;
      }
      if (slide(left, word_at(a + 4), i) != word_at(a + i)) return __LINE__;
      if (load_unaligned(b, i * kPitch) != word_at(b + i * kPitch)) return __LINE__;
    }
    return 0;
  }

  static WARPENC_FN int check_sums(const Sample* a, const Sample* b) {
    const int start = 1000 * (a[4] - b[4]);
    int products = start;
    int differences = start;
    int squares = start;
    for (int i = 0; i < 4; ++i) {
      products += a[i] * static_cast<int8_t>(b[i]);
      differences += magnitude(a[i] - b[i]);
      squares += (a[i] - b[i]) * (a[i] - b[i]);
    }
    if (dot(word_at(a), pack(b[0], b[1], b[2], b[3]), start) != products) return __LINE__;
    const int weighted = 2 * (a[0] - b[0]) + (a[1] - b[1]) - (a[2] - b[2]) + 3 * (a[3] - b[3]);
    if (dot_of_difference(word_at(a), word_at(b), Taps4::of(2, 1, -1, 3)) != weighted) return __LINE__;
    if (sum_of_differences(word_at(a), word_at(b), start) != differences) return __LINE__;
    if (sum_of_squares(word_at(a), word_at(b), start) != squares) return __LINE__;
    return 0;
  }

  // `a` is aligned to 4 samples.
  static WARPENC_FN int check_blocks(const Sample* a, const Sample* b) {
    const Block4 left = load_aligned_block(a, kPitch);
    const Block4 right = load_block(b, kPitch);
    int squares = 0;
    int magnitudes = 0;
    int sum = 0;
    for (int i = 0; i < 16; ++i) {
      const int difference = a[i / 4 * kPitch + i % 4] - b[i / 4 * kPitch + i % 4];
      squares += difference * difference;
      magnitudes += magnitude(difference);
      sum += a[i / 4 * kPitch + i % 4];
    }
    if (ssd(left, right) != squares || sum_of(left) != sum) return __LINE__;
    if (sad_4x4(left, right) != magnitudes >> kExtraBits) return __LINE__;
    if (tuned::sad_4x4(left, right) != magnitudes >> kExtraBits) return __LINE__;
    if (sad_8x8(a, b, kPitch, 1) != plain::sad_8x8(a, b + kPitch, kPitch)) return __LINE__;
    if (tuned::satd(left, right) != plain::satd(left, right)) return __LINE__;
    if (tuned::sad_8x8(a, b, kPitch) != plain::sad_8x8(a, b, kPitch)) return __LINE__;
    if (satd(left, right) != plain::satd(left, right)) return __LINE__;
    if (sad_8x8(a, b, kPitch) != plain::sad_8x8(a, b, kPitch)) return __LINE__;
    for (int weight = 0; weight <= 64; ++weight) {
      const Block4 mixed = mix(left, right, weight);
      for (int y = 0; y < 4; ++y) {
        if (mixed.row[y] != blend(word_at(a + y * kPitch), word_at(b + y * kPitch), weight)) return __LINE__;
      }
    }
    for (int i = 0; i < 64; ++i) {
      if (tuned::bilinear_row(b, kPitch, i % 8, i / 8) != plain::bilinear_row(b, kPitch, i % 8, i / 8)) return __LINE__;
      const Block4 block = bilinear_block(b, kPitch, i % 8, i / 8);
      for (int y = 0; y < 4; ++y) {
        const Row4 expected = plain::bilinear_row(b + y * kPitch, kPitch, i % 8, i / 8);
        if (block.row[y] != expected || bilinear_row(b + y * kPitch, kPitch, i % 8, i / 8) != expected) return __LINE__;
      }
    }
    return 0;
  }

  static WARPENC_FN int check_six_taps(const Sample* samples) {
    constexpr int kTaps[6] = {1, -5, 20, 20, -5, 1};
    Four rows[6];
    Four tuned_rows[6];
    int centres[4] = {};
    for (int y = 0; y < 6; ++y) {
      const Sample* row = samples + y * kPitch;
      rows[y] = six_taps_across(word_at(row), word_at(row + 4), word_at(row + 8));
      tuned_rows[y] = tuned::six_taps_across(word_at(row), word_at(row + 4), word_at(row + 8));
      for (int i = 0; i < 24; ++i) centres[i / 6] += kTaps[y] * kTaps[i % 6] * row[2 + i / 6 + i % 6];
    }
    const auto centre = [&](int x) { return clip_pixel((centres[x] + 512) >> 10); };
    const Row4 expected = row_of(centre(0), centre(1), centre(2), centre(3));
    if (narrow(six_taps_down(rows), 10) != expected) return __LINE__;
    if (tuned::narrow(tuned::six_taps_down(tuned_rows), 10) != expected) return __LINE__;
    return narrow(widen(word_at(samples)), 0) == word_at(samples) ? 0 : __LINE__;
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    team.each([&](int lane) {
      const auto* a = reinterpret_cast<const Sample*>(job.pairs[index].a);
      const auto* b = reinterpret_cast<const Sample*>(job.pairs[index].b) + lane;
      job.faults[index * kLanes + lane] = greater(greater(check_bytes(a + lane, b), check_sums(a + lane, b)),
                                                  greater(check_blocks(a + lane / 4 * 4, b), check_six_taps(b)));
    });
  }
};

}  // namespace warpenc::test
