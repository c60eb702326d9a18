// Samples from the references (clauses 7.6.2 and 7.6.4). Far outside the picture all samples along an axis are equal,
// so clamping a position into the padding is exact.
#pragma once

#include "cuda/kernels/mpeg4/samples.h"
#include "cuda/kernels/mpeg4/vectors.h"
#include "cuda/kernels/mpeg4/vop_job.h"

namespace warpenc::mpeg4 {

inline constexpr uint32_t kEvenBytes = 0x00FF00FFU;

// The vector is in half samples. A whole position counts its sample twice, which rounds as the standard does.
WARPENC_FN Block8 at_half_samples(const Layout& layout, const uint8_t* picture, const BlockPlace& place, Mv vector,
                                  int rounding) {
  const int side = place.plane == 0 ? 16 : 8;
  const int pitch = layout.pitch_of(place.plane);
  const uint8_t* samples =
      picture + layout.offset(place.plane, clamp(place.x + (vector.x() >> 1), -8, side * layout.mb_width),
                              clamp(place.y + (vector.y() >> 1), -8, side * layout.mb_height));
  const uint32_t bias = 0x00010001U * (2 - rounding);
  Block8 block;
  uint32_t above[2][2] = {};  // Sums of two, by word, for its even and its odd samples.
  WARPENC_UNROLL
  for (int y = 0; y <= 8; ++y) {
    const uint32_t words[3] = {load_unaligned(samples, y * pitch), load_unaligned(samples, y * pitch + 4),
                               samples[y * pitch + 8]};
    WARPENC_UNROLL
    for (int i = 0; i < 2; ++i) {
      const uint32_t next = slide(words[i], words[i + 1], vector.x() & 1);
      const uint32_t sums[2] = {(words[i] & kEvenBytes) + (next & kEvenBytes),
                                ((words[i] >> 8) & kEvenBytes) + ((next >> 8) & kEvenBytes)};
      const auto four = [&](int odd) {
        return above[i][odd] + ((vector.y() & 1) != 0 ? sums[odd] : above[i][odd]) + bias;
      };
      if (y > 0) block.row[y - 1].word[i] = ((four(0) >> 2) & kEvenBytes) | ((four(1) << 6) & ~kEvenBytes);
      above[i][0] = sums[0];
      above[i][1] = sums[1];
    }
  }
  return block;
}

// One direction of the quarter-sample filter (clause 7.6.2.2). It sees the 9 or 17 samples of its block or macroblock,
// mirrored at their ends.
struct QuarterFilter {
  int side;
  int first;  // The 8x8 block's place within that.
  int fraction;
  int rounding;

  // The sample that is tap i of output 0.
  [[nodiscard]] constexpr int tap(int i) const {
    const int place = first + i - 3;
    return place < 0 ? -1 - place : place > side ? 2 * side + 1 - place : place;
  }

  // From eight taps, four to a word.
  [[nodiscard]] WARPENC_FN int output(uint32_t low, uint32_t high) const {
    if (fraction == 0) return byte_of(low, 3);
    const int half = clip_pixel(dot(low, pack(-1, 3, -6, 20), dot(high, pack(20, -6, 3, -1), 16 - rounding)) >> 5);
    return fraction == 2 ? half : (half + (fraction == 1 ? byte_of(low, 3) : byte_of(high, 0)) + 1 - rounding) >> 1;
  }

  // Calls put(i, sample) for the eight outputs. sample(j) is tap j of output 0, and each is read once, in order.
  WARPENC_FN void run(const auto& sample, const auto& put) const {
    uint32_t low = 0;
    uint32_t high = 0;
    WARPENC_UNROLL
    for (int j = 0; j < 15; ++j) {
      low = slide(low, high, 1);
      high = slide(high, sample(j), 1);
      if (j >= 7) put(j - 7, output(low, high));
    }
  }
};

WARPENC_FN Block8 at_quarter_samples(const Layout& layout, const uint8_t* picture, const BlockPlace& place, Mv vector,
                                     bool in_quarters, int rounding, BlockScratch& scratch) {
  const int side = in_quarters ? 8 : 16;
  const QuarterFilter across{side, place.x % side, vector.x() & 3, rounding};
  const QuarterFilter down{side, place.y % side, vector.y() & 3, rounding};
  const uint8_t* corner =
      picture + layout.offset(0, clamp(place.x - across.first + (vector.x() >> 2), -16, 16 * layout.mb_width),
                              clamp(place.y - down.first + (vector.y() >> 2), -16, 16 * layout.mb_height));
  auto* rows = reinterpret_cast<uint8_t*>(&scratch);
  WARPENC_NO_UNROLL
  for (int y = 0; y < 15; ++y) {
    const uint8_t* row = corner + down.tap(y) * layout.pitch;
    across.run([&](int j) { return row[across.tap(j)]; },
               [&](int x, int value) { rows[8 * y + x] = static_cast<uint8_t>(value); });
  }
  WARPENC_NO_UNROLL
  for (int x = 0; x < 8; ++x) {
    down.run([&](int j) { return rows[8 * j + x]; },
             [&](int y, int value) { rows[8 * y + x] = static_cast<uint8_t>(value); });
  }
  Block8 block;
  WARPENC_UNROLL
  for (int i = 0; i < 16; ++i) {
    const uint8_t* four = rows + 4 * i;
    block.row[i / 2].word[i % 2] = pack(four[0], four[1], four[2], four[3]);
  }
  return block;
}

// All zero for an intra block.
WARPENC_FN Block8 predict(const VopJob& job, const MbPlace& mb, int block, const Choice& choice,
                          BlockScratch& scratch) {
  const BlockPlace place = BlockPlace::of(mb, block);
  const bool forward = choice.motion.mv[0][0].used();
  const int count = choice.mode == Mode::kIntra ? 0 : forward + choice.motion.mv[1][0].used();
  Block8 result{};
  WARPENC_NO_UNROLL
  for (int turn = 0; turn < count; ++turn) {
    const int list = forward ? turn : 1;
    const Mv* vectors = choice.motion.mv[list];
    const Mv own = vectors[block & 3];
    const Mv halves = block < 4 ? Mv::of(own.x() >> 1, own.y() >> 1) : chroma_vector(vectors);
    const Block8 samples =
        job.quarter_sample && block < 4
            ? at_quarter_samples(job.layout, job.refs[list], place, own, choice.in_quarters, job.rounding, scratch)
            : at_half_samples(job.layout, job.refs[list], place, halves, job.rounding);
    WARPENC_UNROLL
    for (int i = 0; i < 16; ++i) {
      uint32_t& word = result.row[i / 2].word[i % 2];
      word = turn == 0 ? samples.row[i / 2].word[i % 2] : average(word, samples.row[i / 2].word[i % 2]);
    }
  }
  return result;
}

}  // namespace warpenc::mpeg4
