// What the kernels hand to the host for one VOP. In the index of picture_record.h, 0 stands for a macroblock that is
// not coded in a P-VOP, or not sent at all in a B-VOP.
//
// An MbRecord is followed by
//   1. vector_count(mode) vectors, as Mv in quarter samples;
//   2. for each block in `pattern`: a uint64_t whose bit i says that level i of the zig-zag scan is sent, those levels
//      as int16_t, and padding to 4 bytes. An intra block always has its DC, and nothing is predicted yet.
#pragma once

#include "cuda/kernels/core/picture_record.h"
#include "cuda/kernels/core/vector.h"

namespace warpenc::mpeg4 {

enum class Mode : uint8_t {
  kSkipped,
  kIntra,
  kOneVector,  // Of a P-VOP, as is the next.
  kFourVectors,
  kDirect,  // Its vector is the delta.
  kBoth,
  kBackward,
  kForward,
  kNone,  // An empty place among the options.
};

constexpr int vector_count(Mode mode) {
  return mode <= Mode::kIntra ? 0 : mode == Mode::kFourVectors ? 4 : mode == Mode::kBoth ? 2 : 1;
}

// Four of luma, then Cb and Cr. A pattern has the first in its highest bit, as the stream does.
inline constexpr int kBlocks = 6;
inline constexpr int kAllBlocks = 63;
constexpr int block_bit(int block) { return 32 >> block; }

// What a macroblock of an I-VOP takes at least, and one of a P-VOP takes 1. PictureRecord::bits leaves these out.
inline constexpr int kLeastIntraBits = 22;

// In the index: a direct macroblock with neither a delta nor a residual.
inline constexpr uint32_t kPlainDirect = 1;

struct alignas(4) MbRecord {
  Mode mode;
  uint8_t pattern;
  uint8_t quantiser;  // Within a slice it changes by at most 2, and only with kIntra or kOneVector.
};

constexpr int block_record_bytes(int levels) { return 8 + round_up(2 * levels, 4); }
inline constexpr int kMaxMbRecordBytes = sizeof(MbRecord) + 4 * sizeof(Mv) + size_t{kBlocks} * block_record_bytes(64);

// Table 7-1.
constexpr int dc_scaler(int quantiser, bool luma) {
  if (quantiser < 5) return 8;
  if (!luma) return quantiser < 25 ? (quantiser + 13) / 2 : quantiser - 6;
  return quantiser < 9 ? 2 * quantiser : quantiser < 25 ? quantiser + 8 : 2 * quantiser - 16;
}

}  // namespace warpenc::mpeg4
