// How pictures lie in device memory, and how a macroblock's samples lie in scratch.
#pragma once

#include <cstddef>

#include "cuda/kernels/core/packed.h"

namespace warpenc {

inline constexpr int kLumaPad = 32;
inline constexpr int kChromaPad = kLumaPad / 2;

// All pictures of a stream share one layout, so a picture is just the address of its first luma sample. Planes cover
// whole macroblocks and are padded on every side. Cb and Cr lie before the luma plane.
struct Layout {
  int width;  // As shown.
  int height;
  int mb_width;
  int mb_height;
  int pitch;
  int chroma_samples;
  int depth;

  static constexpr Layout of(int width, int height, int depth = 8) {
    const int mb_width = divide_up(width, 16);
    const int mb_height = divide_up(height, 16);
    const int pitch = round_up(16 * mb_width + 2 * kLumaPad, 64);
    return {width, height, mb_width, mb_height, pitch, pitch * (16 * mb_height + 2 * kLumaPad) / 4, depth};
  }

  [[nodiscard]] constexpr int mb_count() const { return mb_width * mb_height; }
  [[nodiscard]] constexpr int pitch_of(int plane) const { return plane == 0 ? pitch : pitch / 2; }

  // From the start of a picture's memory to the picture.
  [[nodiscard]] constexpr int origin() const { return 2 * chroma_samples + kLumaPad * (pitch + 1); }
  [[nodiscard]] constexpr int picture_samples() const { return 6 * chroma_samples; }
  [[nodiscard]] constexpr int packed_samples() const { return 3 * width * height / 2; }

  [[nodiscard]] constexpr size_t bytes_of(size_t samples) const { return samples * bytes_of_depth(depth); }
  [[nodiscard]] constexpr size_t picture_bytes() const { return bytes_of(picture_samples()); }
  [[nodiscard]] constexpr size_t packed_bytes() const { return bytes_of(packed_samples()); }

  // From a picture to one of its samples.
  [[nodiscard]] constexpr int offset(int plane, int x, int y) const {
    if (plane == 0) return y * pitch + x;
    return (plane - 1) * chroma_samples - origin() + (y + kChromaPad) * (pitch / 2) + x + kChromaPad;
  }
};

// A run of macroblock columns.
struct Columns {
  int first = 0;
  int end = 0;

  [[nodiscard]] constexpr bool has(int x) const { return x >= first && x < end; }
};

struct MbPlace {
  int index;
  int x;
  int y;
};

constexpr MbPlace place_of(const Layout& layout, int index) {
  const auto y = static_cast<int>(static_cast<uint32_t>(index) / static_cast<uint32_t>(layout.mb_width));
  return {index, index - y * layout.mb_width, y};
}

// The index of the macroblock at (x, y), or -1 outside the picture.
constexpr int mb_at(const Layout& layout, int x, int y) {
  return x >= 0 && x < layout.mb_width && y >= 0 && y < layout.mb_height ? y * layout.mb_width + x : -1;
}

// A macroblock is 24 blocks of 4x4: 16 of luma, quadrant by quadrant, then 4 of Cb and 4 of Cr.
inline constexpr int kLumaBlocks = 16;
inline constexpr int kMbBlocks = 24;

struct MbPixels {
  Block4 block[kMbBlocks];
};

constexpr int block_plane(int block) { return block < kLumaBlocks ? 0 : (block >> 2) - 3; }
// In samples. For chroma, pass block & 3.
constexpr int block_x(int block) { return ((block & 1) << 2) | ((block & 4) << 1); }
constexpr int block_y(int block) { return ((block & 2) << 1) | (block & 8); }
// The luma block in column x and row y, from 0 to 3.
constexpr int block_at(int x, int y) { return (x & 1) | ((y & 1) << 1) | ((x & 2) << 1) | ((y & 2) << 2); }

constexpr int block_offset(const Layout& layout, const MbPlace& mb, int block) {
  if (block < kLumaBlocks) return layout.offset(0, 16 * mb.x + block_x(block), 16 * mb.y + block_y(block));
  return layout.offset(block_plane(block), 8 * mb.x + block_x(block & 3), 8 * mb.y + block_y(block & 3));
}

WARPENC_FN void load_mb(auto& team, const Layout& layout, const Sample* picture, const MbPlace& mb, MbPixels& out) {
  team.each(kMbBlocks, [&](int block) {
    out.block[block] =
        load_aligned_block(picture + block_offset(layout, mb, block), layout.pitch_of(block_plane(block)));
  });
}

WARPENC_FN void store_mb(auto& team, const Layout& layout, Sample* picture, const MbPlace& mb, const MbPixels& in) {
  team.each(kMbBlocks, [&](int block) {
    Sample* samples = picture + block_offset(layout, mb, block);
    const Block4 pixels = in.block[block];
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) store(samples + y * layout.pitch_of(block_plane(block)), pixels.row[y]);
  });
}

// Copies a struct between device memory and scratch, a word to a lane.
template <class T>
WARPENC_FN void copy_words(auto& team, T& to, const T& from) {
  static_assert(alignof(T) % 4 == 0);
  team.each(sizeof(T) / 4, [&](int i) {
    store(reinterpret_cast<uint8_t*>(&to) + 4 * i, load<uint32_t>(reinterpret_cast<const uint8_t*>(&from) + 4 * i));
  });
}

}  // namespace warpenc
