// A block of 8x8 samples. In the MPEG-4 kernels one lane takes it from prediction to reconstruction.
#pragma once

#include "cuda/kernels/core/picture.h"

namespace warpenc::mpeg4 {

struct alignas(8) Row8 {
  uint32_t word[2];

  [[nodiscard]] constexpr int at(int x) const { return byte_of(word[x / 4], x % 4); }
};

struct Block8 {
  Row8 row[8];
};

struct BlockPlace {
  int plane;
  int x;
  int y;

  static constexpr BlockPlace of(const MbPlace& mb, int block) {
    if (block >= 4) return {block - 3, 8 * mb.x, 8 * mb.y};
    return {0, 16 * mb.x + 8 * (block & 1), 16 * mb.y + 8 * (block >> 1)};
  }

  // Chroma blocks always show in part.
  [[nodiscard]] constexpr bool is_hidden(const Layout& layout) const { return x >= layout.width || y >= layout.height; }
};

WARPENC_FN Block8 load_block8(const Layout& layout, const uint8_t* picture, const BlockPlace& place) {
  const uint8_t* samples = picture + layout.offset(place.plane, place.x, place.y);
  Block8 block;
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) block.row[y] = load<Row8>(samples + y * layout.pitch_of(place.plane));
  return block;
}

WARPENC_FN void store_block8(const Layout& layout, uint8_t* picture, const BlockPlace& place, const Block8& block) {
  uint8_t* samples = picture + layout.offset(place.plane, place.x, place.y);
  WARPENC_UNROLL
  for (int y = 0; y < 8; ++y) store(samples + y * layout.pitch_of(place.plane), block.row[y]);
}

WARPENC_FN int squared_error(const Block8& a, const Block8& b) {
  int sum = 0;
  WARPENC_UNROLL
  for (int i = 0; i < 16; ++i) sum = sum_of_squares(a.row[i / 2].word[i % 2], b.row[i / 2].word[i % 2], sum);
  return sum;
}

WARPENC_FN int sum_of(const Block8& block) {
  int sum = 0;
  WARPENC_UNROLL
  for (const Row8& row : block.row) sum = dot(row.word[0], splat(1), dot(row.word[1], splat(1), sum));
  return sum;
}

// A lane's part of a team's scratch: 64 coefficients in zig-zag order, or rows of samples on their way through the
// quarter-sample filter. The odd number of words keeps the lanes on different banks.
struct alignas(4) BlockScratch {
  int16_t value[66];
};

}  // namespace warpenc::mpeg4
