// Both kinds of quantisation (clause 7.4.4), and the choice of a block's levels by rate and distortion.
#pragma once

#include "cuda/kernels/core/zigzag.h"
#include "cuda/kernels/mpeg4/codes.h"
#include "cuda/kernels/mpeg4/cost_model.h"
#include "cuda/kernels/mpeg4/dct.h"
#include "cuda/kernels/mpeg4/samples.h"

namespace warpenc::mpeg4 {

// The default matrices of MPEG quantisation (clause 6.3.3), for inter and intra blocks.
inline constexpr uint8_t kMatrices[2][64] = {
    {16, 17, 18, 19, 20, 21, 22, 23, 17, 18, 19, 20, 21, 22, 23, 24, 18, 19, 20, 21, 22, 23,
     24, 25, 19, 20, 21, 22, 23, 24, 26, 27, 20, 21, 22, 23, 25, 26, 27, 28, 21, 22, 23, 24,
     26, 27, 28, 30, 22, 23, 24, 26, 27, 28, 30, 31, 23, 24, 25, 27, 28, 30, 31, 33},
    {8,  17, 18, 19, 21, 23, 25, 27, 17, 18, 19, 21, 23, 25, 27, 28, 20, 21, 22, 23, 24, 26,
     28, 30, 21, 22, 23, 24, 26, 28, 30, 32, 22, 23, 24, 26, 28, 30, 32, 35, 23, 24, 26, 28,
     30, 32, 35, 38, 25, 26, 28, 30, 32, 35, 38, 41, 27, 28, 30, 32, 35, 38, 41, 45}};

inline constexpr int kPricedLevels = 32;  // Higher ones are priced as the last.

struct LevelTables {
  uint8_t weights[2][64];  // In zig-zag order.
  // With the sign, by intra, level and run. The high byte is for a block's last level.
  uint16_t bits[2][kPricedLevels][64];
};

constexpr LevelTables make_level_tables() {
  LevelTables tables{};
  for (int intra = 0; intra < 2; ++intra) {
    for (int i = 0; i < 64; ++i) tables.weights[intra][scan_position(8, i % 8, i / 8)] = kMatrices[intra][i];
    for (auto& by_run : tables.bits[intra]) {
      for (uint16_t& both : by_run) both = 257 * kLongEscapeBits;
    }
    for (int last = 0; last < 2; ++last) {
      for_each_event(intra != 0, last != 0, [&](int run, int level, Vlc code) {
        if (level >= kPricedLevels) return;
        uint16_t& both = tables.bits[intra][level][run];
        both -= greater(byte_of(both, last) - (code.length + 1), 0) << (8 * last);
      });
    }
  }
  return tables;
}

WARPENC_TABLE LevelTables kLevelTables = make_level_tables();

inline constexpr int kMaxCoefficient = 2047;

struct Quantiser {
  int scale;
  bool mpeg;
  bool intra;

  // A level stands for (2 level + odd) weight scale / 16, less one in H.263's kind where the scale is even.
  [[nodiscard]] constexpr int odd() const { return !mpeg || !intra; }
  [[nodiscard]] WARPENC_FN int weight(int position) const { return mpeg ? kLevelTables.weights[intra][position] : 16; }
  [[nodiscard]] constexpr int value_of(int level, int weight) const {
    return ((2 * level + odd()) * weight * scale >> 4) - (!mpeg && scale % 2 == 0);
  }
  // The highest level that stands for no more than about this coefficient, but at least 1.
  [[nodiscard]] constexpr int level_below(int coefficient, int weight) const {
    return greater((static_cast<int>(16U / kCoefficientScale * coefficient / (weight * scale)) - odd()) >> 1, 1);
  }
  // Below this, a coefficient saves less than the shortest code costs.
  [[nodiscard]] constexpr int threshold(int lambda) const {
    const int least = value_of(1, 16);
    return lesser((kErrorCost * least * least + 2 * lambda) / (2 * least), kCoefficientScale * kMaxCoefficient);
  }
  [[nodiscard]] WARPENC_FN int bits(int level, int run) const {
    return kLevelTables.bits[intra][lesser(level, kPricedLevels - 1)][run];
  }
};

WARPENC_FN int lowest_position(uint64_t mask) {
  const auto low = static_cast<uint32_t>(mask);
  return low != 0 ? lowest_bit(low) : 32 + lowest_bit(static_cast<uint32_t>(mask >> 32));
}

// Leaves the residual's coefficients in the scratch, and returns the positions of those above the threshold.
WARPENC_FN uint64_t transform(const Block8& source, const Block8& prediction, int threshold, BlockScratch& scratch) {
  int block[64];
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    WARPENC_UNROLL
    for (int x = 0; x < 8; ++x) block[8 * y + x] = source.row[y].at(x) - prediction.row[y].at(x);
  }
  forward_dct(block);
  uint64_t large = 0;
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    WARPENC_UNROLL
    for (int x = 0; x < 8; ++x) {
      scratch.value[scan_position(8, x, y)] = static_cast<int16_t>(block[8 * y + x]);
      if (magnitude(block[8 * y + x]) > threshold) large |= uint64_t{1} << scan_position(8, x, y);
    }
  }
  return large;
}

// For each level that the trellis tried, the position of the one before it.
struct alignas(4) Links {
  int8_t before[68];
};

struct Levels {
  int change;  // In cost, against sending none. Never above zero.
  uint64_t sent;
};

// A code depends on its level, the run before it and whether it is the last, so the best levels are a shortest path.
// Of the paths that end before a coefficient, this keeps the cheapest and the two newest that nothing later beats.
struct Trellis {
  struct Path {
    int cost;
    int end;
  };
  // Keys are eight times a cost, plus twice the path's number, plus one for the higher level.
  using Key = CostKey<3>;  // The index is twice the path, plus one for the higher level.
  struct Step {
    int on;
    int last;
    int low_level;
  };

  const Quantiser& quantiser;
  int lambda;
  Path paths[3];

  [[nodiscard]] WARPENC_FN Step step(int position, int coefficient) const {
    static_assert(kErrorCost == kCoefficientScale);
    const int weight = quantiser.weight(position);
    Step best{INT32_MAX, INT32_MAX, quantiser.level_below(coefficient, weight)};
    WARPENC_UNROLL
    for (int higher = 0; higher < 2; ++higher) {
      const int value = quantiser.value_of(best.low_level + higher, weight);
      const int change = value > kMaxCoefficient ? 0 : value * (kErrorCost * value - 2 * coefficient);
      WARPENC_UNROLL
      for (int path = 0; path < 3; ++path) {
        const int bits = quantiser.bits(best.low_level + higher, position - paths[path].end - 1);
        const int key = Key::of(paths[path].cost + change, 2 * path + higher);
        best.on = lesser(best.on, key + Key::of(lambda * (bits & 255), 0));
        best.last = lesser(best.last, key + Key::of(lambda * (bits >> 8), 0));
      }
    }
    return best;
  }

  [[nodiscard]] constexpr int end_of(int key) const {
    return (key & 4) != 0 ? paths[2].end : (key & 2) != 0 ? paths[1].end : paths[0].end;
  }

  constexpr void add(const Path& path) {
    if (path.cost <= paths[0].cost) paths[0] = path;
    paths[1] = path.cost <= paths[1].cost ? paths[0] : path.cost <= paths[2].cost ? paths[1] : paths[2];
    paths[2] = path;
  }
};

// With `links`, it turns the coefficients that are sent into levels. Without, it gives only the change in cost.
WARPENC_FN Levels choose_levels(const Quantiser& quantiser, int lambda, uint64_t large, BlockScratch& scratch,
                                Links* links) {
  const int start = quantiser.intra ? 0 : -1;  // An intra block's DC is sent apart.
  Trellis trellis{quantiser, lambda, {{0, start}, {0, start}, {0, start}}};
  Levels levels{0, 0};
  int last = start;
  int last_level = 0;
  int last_link = 0;
  for (large &= ~uint64_t{quantiser.intra}; large != 0; large &= large - 1) {
    const int position = lowest_position(large);
    const int coefficient = scratch.value[position];
    const Trellis::Step step = trellis.step(position, magnitude(coefficient));
    const auto level_of = [&](int key) {
      return (coefficient < 0 ? -1 : 1) * (step.low_level + Trellis::Key::index(key) % 2);
    };
    if (Trellis::Key::cost(step.last) < levels.change) {
      levels.change = Trellis::Key::cost(step.last);
      last = position;
      last_level = level_of(step.last);
      last_link = trellis.end_of(step.last);
    }
    if (links != nullptr) {
      scratch.value[position] = static_cast<int16_t>(level_of(step.on));
      links->before[position] = static_cast<int8_t>(trellis.end_of(step.on));
    }
    trellis.add({Trellis::Key::cost(step.on), position});
  }
  if (links == nullptr || last == start) return levels;
  scratch.value[last] = static_cast<int16_t>(last_level);
  links->before[last] = static_cast<int8_t>(last_link);
  for (; last != start; last = links->before[last]) levels.sent |= uint64_t{1} << last;
  return levels;
}

// Without an intra block's DC.
WARPENC_FN int bits_of_levels(const Quantiser& quantiser, uint64_t sent, const BlockScratch& scratch) {
  int bits = 0;
  int before = quantiser.intra ? 0 : -1;
  for (sent &= ~uint64_t{quantiser.intra}; sent != 0;) {
    const int position = lowest_position(sent);
    sent &= sent - 1;
    bits += byte_of(quantiser.bits(magnitude(scratch.value[position]), position - before - 1), sent == 0);
    before = position;
  }
  return bits;
}

// Adds the residual that a decoder makes of the levels, which it overwrites. `dc_scaler` is for an intra block.
//
// The standard's mismatch control also covers intra blocks, but FFmpeg and Xvid both leave it out there. It moves a
// sample by less than a quarter, so following them costs a strict decoder no more than its own transform does.
WARPENC_FN void add_residual(const Quantiser& quantiser, int dc_scaler, uint64_t sent, BlockScratch& scratch,
                             Block8& samples) {
  int sum = 0;
  for (uint64_t left = sent; left != 0; left &= left - 1) {
    const int position = lowest_position(left);
    const int level = scratch.value[position];
    const int value = quantiser.intra && position == 0
                          ? level * dc_scaler
                          : quantiser.value_of(magnitude(level), quantiser.weight(position));
    scratch.value[position] = static_cast<int16_t>(level < 0 ? -value : value);
    sum += value;
  }
  int block[64];
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) {
    WARPENC_UNROLL
    for (int x = 0; x < 8; ++x) {
      block[8 * y + x] = ((sent >> scan_position(8, x, y)) & 1) != 0 ? scratch.value[scan_position(8, x, y)] : 0;
    }
  }
  if (quantiser.mpeg && !quantiser.intra && sum % 2 == 0) block[63] ^= 1;
  inverse_dct(block);
  WARPENC_UNROLL
  for (int i = 0; i < 16; ++i) {
    uint32_t& word = samples.row[i / 2].word[i % 2];
    const auto at = [&](int x) { return byte_of(word, x) + block[4 * i + x]; };
    word = pack_clipped(at(0), at(1), at(2), at(3));
  }
}

}  // namespace warpenc::mpeg4
