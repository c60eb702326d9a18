// What the kernels hand to the entropy coder for one picture. Every decision is made: the coder only writes it down.
//
// In the index of picture_record.h, 0 stands for P_Skip or B_Skip.
//
// An MbRecord is followed by
//   1. an InterRecord (kInter16x16 to kInter8x8) or room for one (kDirect), an IntraRecord (kIntra4x4, kIntra8x8), the
//      384 samples as the stream has them (kPcm), or nothing (kIntra16x16);
//   2. for each bit set in `coded_groups`, in the order of the stream: a uint16_t whose bit i says that the group's
//      level i is not zero;
//   3. those levels, group by group and from the lowest i, each as an int8_t, or as kLargeLevel if it does not fit;
//   4. the levels that did not fit, as int16_t and not aligned.
#pragma once

#include <cstdint>

#include "cuda/kernels/core/picture_record.h"
#include "cuda/kernels/core/sample.h"

namespace warpenc::h264 {

using SliceType = PictureType;

enum class MbType : uint8_t {
  kIntra4x4,
  kIntra8x8,
  kIntra16x16,
  kPcm,
  kDirect,  // B_Direct_16x16
  kInter16x16,
  kInter16x8,
  kInter8x16,
  kInter8x8,  // Sub-macroblocks are 8x8 or direct, never smaller.
};

// Levels come in groups of 16, in zig-zag order.
// Groups 0 to 15 are the luma blocks by luma4x4BlkIdx. With the 8x8 transform, groups 4k to 4k+3 hold block k's 64
// levels one after another, in the 8x8 zig-zag order (not interleaved as CAVLC sends them).
// Where the DC is sent apart (chroma, intra 16x16), level 0 is zero and the AC levels are 1 to 15.
inline constexpr int kChromaAcGroup = 16;  // Four for Cb, then four for Cr.
inline constexpr int kChromaDcGroup = 24;  // Cb, then Cr; levels 0 to 3.
inline constexpr int kLumaDcGroup = 26;
inline constexpr int kLevelGroups = 27;

// The stream has them in another order, in which each has a *turn*: luma DC, luma, chroma DC and chroma AC.
inline constexpr int kLumaTurn = 1;
inline constexpr int kChromaDcTurn = 17;
inline constexpr int kChromaAcTurn = 19;

constexpr int group_at_turn(int turn) {
  if (turn < kChromaDcTurn) return turn < kLumaTurn ? kLumaDcGroup : turn - kLumaTurn;
  return turn < kChromaAcTurn ? turn - kChromaDcTurn + kChromaDcGroup : turn - kChromaAcTurn + kChromaAcGroup;
}

// Moves each group's bit to its turn.
constexpr uint32_t by_turn(uint32_t groups) {
  return (groups >> kLumaDcGroup & 1) | (groups & 0xFFFF) << kLumaTurn |
         (groups >> kChromaDcGroup & 3) << kChromaDcTurn | (groups >> kChromaAcGroup & 0xFF) << kChromaAcTurn;
}

struct MbRecord {
  MbType type;
  uint8_t cbp;  // Luma in bits 0 to 3 (0 or 15 for intra 16x16), chroma (0 to 2) above. Set only where levels exist.
  uint8_t qp;   // Meaningful where mb_qp_delta is sent.
  uint8_t transform_8x8 : 1;  // Set for kIntra8x8, and for inter types only with luma levels.
  uint8_t luma_mode : 2;      // Intra16x16PredMode
  uint8_t chroma_mode : 2;    // intra_chroma_pred_mode
  uint32_t coded_groups;      // Bit g: group g has a level that is not zero.
};

// By 8x8 quadrant, in raster order. A partition's values stand in every quadrant that it covers.
struct alignas(4) InterRecord {
  int8_t ref[2][4];      // By list; -1 where the list is unused. -1 in both lists means B_Direct_8x8.
  int16_t mvd[2][4][2];  // By list, quadrant and component (x, y); 0 where `ref` is -1.
};

// -1 for the predicted mode, else rem_intra_pred_mode. By luma4x4BlkIdx; kIntra8x8 has block k's at 4k.
struct IntraRecord {
  int8_t coded_mode[16];
};

constexpr int pcm_bytes(int depth) { return 384 * depth / 8; }
inline constexpr int kPcmBytes = pcm_bytes(kDepth);
inline constexpr int kLargeLevel = -128;

// Of parts 2 to 4. A macroblock that needs more is sent as I_PCM. Lossless levels are more often large.
constexpr int max_level_bytes(int depth, bool lossless) { return (lossless ? 80 : 55) * depth; }
constexpr int max_record_bytes(int depth, bool lossless) {
  return static_cast<int>(sizeof(MbRecord) + sizeof(InterRecord)) + (max_level_bytes(depth, lossless) + 3) / 4 * 4;
}

// Of the MbRecord and part 1.
constexpr int bytes_before_levels(MbType type) {
  constexpr int kHead = sizeof(MbRecord);
  if (type == MbType::kPcm) return kHead + kPcmBytes;
  if (type == MbType::kIntra16x16) return kHead;
  return kHead + static_cast<int>(type <= MbType::kIntra8x8 ? sizeof(IntraRecord) : sizeof(InterRecord));
}

}  // namespace warpenc::h264
