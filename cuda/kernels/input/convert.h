// RGB of any sample type to packed I420: clamps, applies the matrix, and filters chroma down to the left-hand sites.
#pragma once

#include "cuda/kernels/core/planes.h"

namespace warpenc {

enum class SampleType { kUint8, kFloat16, kBfloat16, kFloat32, kFloat64, kUint16 };

constexpr int bytes_of(SampleType type) {
  return type == SampleType::kUint8 ? 1 : type == SampleType::kFloat64 ? 8 : type == SampleType::kFloat32 ? 4 : 2;
}

// How samples become levels from 0 to kWhite. One subtraction and one product round alike on every backend.
struct RgbSamples {
  static constexpr int kFraction = 16;  // Levels to one of 8 bits.
  static constexpr int kWhite = 255 * kFraction;

  SampleType type;
  float black;
  float gain;  // To sixteenths of a level.

  static WARPENC_FN float from_bits(uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  static WARPENC_FN float from_half(uint32_t bits) {
    const uint32_t size = bits & 0x7FFF;
    const uint32_t rebias = size >= 0x7C00 ? 224 : 112;
    const float value = size < 0x400 ? static_cast<float>(size) * 0x1p-24F : from_bits((size << 13) + (rebias << 23));
    return bits > 0x7FFF ? -value : value;
  }

  [[nodiscard]] WARPENC_FN float read(const uint8_t* sample) const {
    switch (type) {
      case SampleType::kUint8:
        return *sample;
      case SampleType::kUint16:
        return load<uint16_t>(sample);
      case SampleType::kFloat16:
        return from_half(load<uint16_t>(sample));
      case SampleType::kBfloat16:
        return from_bits(uint32_t{load<uint16_t>(sample)} << 16);
      case SampleType::kFloat32:
        return load<float>(sample);
      default:
        return static_cast<float>(load<double>(sample));
    }
  }

  [[nodiscard]] constexpr bool are_plain_bytes() const {
    return type == SampleType::kUint8 && black == 0 && gain == 16 * kFraction;
  }

  // NaN is black.
  [[nodiscard]] WARPENC_FN int level(const uint8_t* sample) const {
    const float fine = (read(sample) - black) * gain;
    return fine >= 16 * kWhite ? kWhite : fine > 0 ? (static_cast<int>(fine) + 8) >> 4 : 0;
  }
};

// Rows of Y, Cb and Cr, which give 8-bit values from levels, in 2^-kBits. Eight levels of white times 127.9
// make the largest sum, which is just below 2^29.
struct RgbMatrix {
  static constexpr int kBits = 19;

  int weights[3][3];
  int black;
};

// A lane takes a few blocks of 2x2 pixels, one below the other. A source that is one short of the size has its edge
// repeated.
struct ConvertRgb : ForEachDepth {
  static constexpr const char* kName = "convert";
  using Scratch = NoScratch;
  struct Job {
    Extent source;
    InputPlane channels[3];
    RgbSamples samples;
    RgbMatrix matrix;
    Extent size;
    bool may_dither;  // Which could give two values the same level.
    int depth;
    Sample* packed;
  };

  static constexpr int kRows = 4;
  static constexpr int teams_across(const Job& job) { return divide_up(job.size.width / 2, kLanes); }
  static constexpr int teams(const Job& job) { return teams_across(job) * divide_up(job.size.height / 2, kRows); }

  static WARPENC_FN int product(const int (&weights)[3], const int (&rgb)[3]) {
    return weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
  }

  // Drops `bits`. `levels` are those that the value was made of, joined by OR. Where they have more than 8 bits and the
  // stream has not, it is dithered.
  static WARPENC_FN int rounded(int value, int bits, int levels, int x, int y) {
    const bool dithers = kDepth == 8 && levels % RgbSamples::kFraction != 0;
    return (value + ((dithers ? dither_q8(x, y) : 128) << (bits - 8))) >> bits;
  }

  // The 2x2 pixels from (2 column, 2 row). `level` reads a sample.
  static WARPENC_FN void convert(const Job& job, int column, int row, const auto& level) {
    constexpr int kBits = RgbMatrix::kBits - kExtraBits;
    int sums[3] = {};  // Weighted 1, 2, 1 across and 1, 1 down.
    int all_levels = 0;
    WARPENC_UNROLL
    for (int i = 0; i < 6; ++i) {
      const int x = 2 * column + i % 3 - 1;
      const int y = 2 * row + i / 3;
      int rgb[3];
      WARPENC_UNROLL
      for (int c = 0; c < 3; ++c) {
        rgb[c] = level(job.channels[c].at(clamp(x, 0, job.source.width - 1), lesser(y, job.source.height - 1)));
        sums[c] += i % 3 == 1 ? 2 * rgb[c] : rgb[c];
      }
      if (i % 3 == 0) continue;
      const int levels = job.may_dither ? rgb[0] | rgb[1] | rgb[2] : 0;
      all_levels |= levels;
      const int luma =
          (job.matrix.black << kExtraBits) + rounded(product(job.matrix.weights[0], rgb), kBits, levels, x, y);
      job.packed[y * job.size.width + x] = static_cast<Sample>(clip_pixel(luma));
    }
    WARPENC_UNROLL
    for (int plane = 1; plane < 3; ++plane) {
      const int chroma =
          kMidSample + rounded(product(job.matrix.weights[plane], sums), kBits + 3, all_levels, column, row);
      job.packed[job.size.start_of(plane) + row * (job.size.width / 2) + column] =
          static_cast<Sample>(clip_pixel(chroma));
    }
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const int first_row = index / teams_across(job) * kRows;
    const int end_row = lesser(first_row + kRows, job.size.height / 2);
    const int first_column = index % teams_across(job) * kLanes;
    const auto convert_all = [&](const auto& level) {
      team.each(lesser(job.size.width / 2 - first_column, kLanes), [&](int lane) {
        WARPENC_NO_UNROLL
        for (int row = first_row; row < end_row; ++row) convert(job, first_column + lane, row, level);
      });
    };
    // Plain bytes need no floats and no dither.
    job.samples.are_plain_bytes() ? convert_all([](const uint8_t* sample) { return RgbSamples::kFraction * *sample; })
                                  : convert_all([&](const uint8_t* sample) { return job.samples.level(sample); });
  }
};

}  // namespace warpenc
