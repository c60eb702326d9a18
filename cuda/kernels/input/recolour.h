// YCbCr of 8 bits or more to packed I420 in the stream's colour: depth, range, matrix, gamut and tone mapping.
//
// A change of depth, range or matrix is one affine map. A change of primaries or transfer must be made in linear light:
//
//   YCbCr -> R'G'B' -> light -> [HLG's system gamma] -> gamut -> [tone curve] -> R'G'B' -> YCbCr
//
// The host works out every matrix and curve (encoder/colour/), so the kernel needs only integers.
#pragma once

#include "cuda/kernels/core/planes.h"

namespace warpenc {

// How a YCbCr sample is stored. All are read on one scale, on which an 8-bit level is 256.
enum class SampleDepth { k8, k10Low, k10High };  // The last two are little-endian words, with the bits at that end.

constexpr int bytes_of(SampleDepth depth) { return depth == SampleDepth::k8 ? 1 : 2; }
constexpr int bits_of(SampleDepth depth) { return depth == SampleDepth::k8 ? 8 : 10; }

struct Triple {
  int values[3];
};

struct AffineMap {
  static constexpr int kBits = 20;

  int weights[3][3];
  int offsets[3];

  // Each result is cut to the range from 0 to `most`.
  [[nodiscard]] WARPENC_FN Triple apply(const Triple& in, int most) const {
    Triple out;
    WARPENC_UNROLL
    for (int row = 0; row < 3; ++row) {
      int64_t sum = 1 << (kBits - 1);
      WARPENC_UNROLL
      for (int column = 0; column < 3; ++column) sum += int64_t{weights[row][column]} * in.values[column];
      sum = (sum >> kBits) + offsets[row];
      out.values[row] = sum < 0 ? 0 : sum > most ? most : static_cast<int>(sum);
    }
    return out;
  }
};

// A function of 0 to kMost, straight between knots that are spaced like floating-point numbers. Light spans many
// octaves, and the eye is as keen in the lowest as in the highest.
struct OctaveCurve {
  static constexpr int kStepBits = 6;  // 64 knots to an octave keep the steepest curve, PQ's, within 0.1%.
  static constexpr int kInputBits = 30;
  static constexpr int kMost = (1 << kInputBits) - 1;
  static constexpr int kKnots = ((kInputBits - kStepBits + 1) << kStepBits) + 1;

  int32_t values[kKnots];

  static constexpr int input_at(int knot) {
    const int shift = greater((knot >> kStepBits) - 1, 0);
    return (knot - (shift << kStepBits)) << shift;
  }

  [[nodiscard]] WARPENC_FN int at(int input) const {
    const int shift = highest_bit(input | (1 << kStepBits)) - kStepBits;
    const int32_t* below = values + (shift << kStepBits) + (input >> shift);
    return below[0] + static_cast<int>((int64_t{below[1] - below[0]} * (input & bits_below(shift))) >> shift);
  }
};

// From one kind of R'G'B' to another.
struct LightPath {
  static constexpr int kSignalOne = 1 << 16;
  static constexpr int kWhite = 1 << 24;  // The light of SDR's white. PQ's peak is 49 times that, within kMost.
  static constexpr int kGainBits = 20;

  // Scales all three channels alike, which keeps the hue.
  struct Gain {
    enum class Key { kNone, kLuminance, kBrightestChannel };

    Key key;
    OctaveCurve curve;

    WARPENC_FN void apply(Triple& light) const {
      if (key == Key::kNone) return;
      const int(&rgb)[3] = light.values;
      // BT.2100's weights, in 65536ths.
      const int measure =
          key == Key::kLuminance
              ? static_cast<int>((int64_t{17216} * rgb[0] + int64_t{44434} * rgb[1] + int64_t{3886} * rgb[2]) >> 16)
              : greater(rgb[0], greater(rgb[1], rgb[2]));
      const int64_t gain = curve.at(measure);
      WARPENC_UNROLL
      for (int& channel : light.values) {
        const int64_t scaled = (gain * channel) >> kGainBits;
        channel = scaled > OctaveCurve::kMost ? OctaveCurve::kMost : static_cast<int>(scaled);
      }
    }
  };

  OctaveCurve to_light[3];
  Gain source_gain;
  AffineMap gamut;
  Gain target_gain;
  OctaveCurve to_signal;
  AffineMap to_ycbcr;

  [[nodiscard]] WARPENC_FN Triple follow(Triple rgb, int most) const {
    WARPENC_UNROLL
    for (int channel = 0; channel < 3; ++channel) rgb.values[channel] = to_light[channel].at(rgb.values[channel]);
    source_gain.apply(rgb);
    rgb = gamut.apply(rgb, OctaveCurve::kMost);
    target_gain.apply(rgb);
    WARPENC_UNROLL
    for (int& channel : rgb.values) channel = to_signal.at(channel);
    return to_ycbcr.apply(rgb, most);
  }
};

// A lane takes 2x2 pixels. Each gets its luma from the chroma that is interpolated at its place. The new chroma comes
// from the old sample and the mean of the four lumas, so it is neither blurred nor moved.
struct Recolour : ForEachDepth {
  static constexpr const char* kName = "recolour";
  static constexpr int kDropped = 8 - kExtraBits;  // From the common scale to the stream's depth.
  static constexpr int kMostSample = kMaxSample << kDropped;
  using Scratch = NoScratch;
  struct Job {
    Extent size;  // A side may be odd.
    InputPlane planes[3];
    SampleDepth stored;
    int site_x;  // Where chroma lies, in half pixels from the first pixel of its four.
    int site_y;
    AffineMap map;           // To the new YCbCr, or with `light` to R'G'B'.
    const LightPath* light;  // May be null.
    int depth;
    Sample* packed;

    [[nodiscard]] WARPENC_FN int sample(int plane, int x, int y) const {
      const Extent last = size.of_plane(plane);
      const uint8_t* bytes = planes[plane].at(clamp(x, 0, last.width - 1), clamp(y, 0, last.height - 1));
      if (stored == SampleDepth::k8) return bytes[0] << 8;
      const int word = bytes[0] | bytes[1] << 8;  // Planes need not be aligned.
      return stored == SampleDepth::k10High ? word : lesser(word, 1023) << 6;
    }

    [[nodiscard]] WARPENC_FN int chroma_at(int plane, int x, int y) const {
      const int u = 2 * x - site_x;  // In quarters of a chroma sample.
      const int v = 2 * y - site_y;
      const auto across = [&](int row) {
        return (4 - (u & 3)) * sample(plane, u >> 2, row) + (u & 3) * sample(plane, (u >> 2) + 1, row);
      };
      return ((4 - (v & 3)) * across(v >> 2) + (v & 3) * across((v >> 2) + 1)) >> 4;
    }

    [[nodiscard]] WARPENC_FN Triple convert(const Triple& ycbcr) const {
      if (light == nullptr) return map.apply(ycbcr, kMostSample);
      return light->follow(map.apply(ycbcr, LightPath::kSignalOne), kMostSample);
    }

    WARPENC_FN void put(int plane, int x, int y, int value) const {
      const int threshold = stored == SampleDepth::k8 || kDepth > 8 ? 1 << (kDropped - 1) : dither_q8(x, y);
      packed[size.start_of(plane) + y * size.of_plane(plane).width + x] =
          static_cast<Sample>((value + threshold) >> kDropped);
    }
  };

  static constexpr int teams(const Job& job) {
    return divide_up(job.size.of_plane(1).width * job.size.of_plane(1).height, kLanes);
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const Extent chroma = job.size.of_plane(1);
    const bool luma_needs_chroma = job.light != nullptr || job.map.weights[0][1] != 0 || job.map.weights[0][2] != 0;
    team.each([&](int lane) {
      const int place = index * kLanes + lane;
      if (place >= chroma.width * chroma.height) return;
      const int column = place % chroma.width;
      const int row = place / chroma.width;
      int luma_sum = 0;
      for (int i = 0; i < 4; ++i) {
        const int x = 2 * column + i % 2;
        const int y = 2 * row + i / 2;
        Triple pixel{{job.sample(0, x, y), 0, 0}};
        luma_sum += pixel.values[0];
        if (x == job.size.width || y == job.size.height) continue;
        if (luma_needs_chroma) pixel = {{pixel.values[0], job.chroma_at(1, x, y), job.chroma_at(2, x, y)}};
        job.put(0, x, y, job.convert(pixel).values[0]);
      }
      const Triple mean = job.convert({{luma_sum / 4, job.sample(1, column, row), job.sample(2, column, row)}});
      job.put(1, column, row, mean.values[1]);
      job.put(2, column, row, mean.values[2]);
    });
  }
};

}  // namespace warpenc
