// Values of syntax elements that both entropy coders derive from a record (clause 7.4.5).
#pragma once

#include "cuda/kernels/core/qp.h"
#include "cuda/kernels/h264/record_reader.h"

namespace warpenc::h264 {

// A bit for the first quadrant of each partition.
WARPENC_TABLE uint8_t kFirstQuadrants[] = {0b0001, 0b0101, 0b0011, 0b1111};
WARPENC_FN unsigned first_quadrants(MbType type) {
  return kFirstQuadrants[static_cast<int>(type) - static_cast<int>(MbType::kInter16x16)];
}

// Calls visit(quadrant) with the first quadrant of each partition, in the stream's order.
WARPENC_FN void for_each_partition(MbType type, const auto& visit) {
  for (unsigned rest = first_quadrants(type); rest != 0; rest &= rest - 1) visit(lowest_bit(rest));
}

// 0 for direct, 1 for list 0, 2 for list 1 and 3 for both. That is also sub_mb_type in a B slice (table 7-18).
WARPENC_FN int lists_used(const InterRecord& inter, int quadrant) {
  return (inter.ref[0][quadrant] >= 0 ? 1 : 0) | (inter.ref[1][quadrant] >= 0 ? 2 : 0);
}

// mb_type of an inter macroblock in a P slice (table 7-13).
WARPENC_FN int p_mb_type(const Macroblock& mb) {
  return static_cast<int>(mb.type()) - static_cast<int>(MbType::kInter16x16);
}

// mb_type of an inter macroblock in a B slice (table 7-14).
WARPENC_TABLE uint8_t kType16x8[3][3] = {{4, 8, 12}, {10, 6, 14}, {16, 18, 20}};  // The 8x16 twin comes next.
WARPENC_FN int b_mb_type(const Macroblock& mb) {
  constexpr int kType8x8 = 22;
  if (mb.type() == MbType::kDirect) return 0;
  if (mb.type() == MbType::kInter8x8) return kType8x8;
  const int first = lists_used(mb.inter(), 0);
  if (mb.type() == MbType::kInter16x16) return first;
  return kType16x8[first - 1][lists_used(mb.inter(), 3) - 1] + (mb.type() == MbType::kInter8x16 ? 1 : 0);
}

// The slice's QP is the mean of the macroblocks'.
constexpr int slice_qp(uint32_t qp_sum, int mb_count) { return static_cast<int>((qp_sum + mb_count / 2) / mb_count); }

// The last macroblock from `start` up to `end` that sends_qp(macroblock), or -1.
WARPENC_FN int last_before(auto& team, int start, int end, const auto& sends_qp) {
  constexpr int kStride = 8;
  for (; end > start; end -= kStride * kLanes) {
    const int last = -team.min([&](int lane) {
      int found = -1;
      WARPENC_UNROLL
      for (int i = 0; i < kStride; ++i) {
        const int at = greater(end - 1 - lane - kLanes * i, start);
        found = greater(found, sends_qp(at) ? at : -1);
      }
      return -found;
    });
    if (last >= 0) return last;
  }
  return -1;
}

// mb_qp_delta, which is taken modulo the number of QPs, and must lie as near to 0 as it can.
WARPENC_FN int qp_delta(int previous_qp, int qp, int depth) {
  const int count = kMaxQp + 1 + qp_offset_at(depth);
  const int delta = qp - previous_qp;
  return delta < -count / 2 ? delta + count : delta >= count / 2 ? delta - count : delta;
}

}  // namespace warpenc::h264
