// Binarisation of macroblock_layer() for CABAC (clause 7.3.5).
#pragma once

#include "cuda/kernels/h264/cabac/prediction.h"
#include "cuda/kernels/h264/cabac/residual.h"

namespace warpenc::h264 {

constexpr int skip_context(SliceType slice) { return slice == SliceType::kB ? ctx::kSkipB : ctx::kSkipP; }

// Clause 9.3.3.1.1.4. A luma bin's context counts the neighbouring quadrants that have no levels.
WARPENC_FN void put_cbp(const Macroblock& mb, CabacNeighbours near, auto& bins) {
  const int luma = mb.luma_cbp();
  const int empty_left = ~((luma << 1 & 0b1010) | (near.left.cbp >> 1 & 0b0101));
  const int empty_above = ~((luma << 2 & 0b1100) | (near.top.cbp >> 2 & 0b0011));
  WARPENC_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const int increment = (empty_left >> quadrant & 1) + 2 * (empty_above >> quadrant & 1);
    bins.put({ctx::kCbpLuma + increment, (luma >> quadrant & 1) != 0});
  }
  const int left = near.left.cbp >> 4;
  const int top = near.top.cbp >> 4;
  bins.put({ctx::kCbpChroma + (left > 0 ? 1 : 0) + (top > 0 ? 2 : 0), mb.chroma_cbp() > 0});
  bins.put_if(mb.chroma_cbp() > 0, Bin(ctx::kCbpChroma + 4 + (left >> 1) + (top & 2), mb.chroma_cbp() > 1));
}

struct QpChange {
  int delta;             // 0 where none is sent.
  bool follows_another;  // Of the macroblock just before.
};

// For I_PCM it stops before the terminating bin.
WARPENC_FN void put_macroblock(SliceSyntax slice, const Macroblock& mb, CabacNeighbours near, QpChange qp, auto& bins) {
  put_mb_type(slice.type, mb, near, bins);
  if (mb.type() == MbType::kPcm) return;
  const Bin transform(ctx::kTransform8x8 + near.left.transform_8x8 + near.top.transform_8x8,
                      near.own.transform_8x8 != 0);
  if (mb.is_intra()) {
    bins.put_if(slice.transform_8x8 && mb.is_intra_nxn(), transform);
    put_intra_modes(mb, near, bins);
  } else if (mb.has_motion()) {
    put_motion(slice, mb, near, bins);
  }
  if (mb.type() != MbType::kIntra16x16) put_cbp(mb, near, bins);
  if (!mb.has_residual()) return;
  bins.put_if(slice.transform_8x8 && !mb.is_intra() && mb.luma_cbp() != 0, transform);
  put_unary(2 * magnitude(qp.delta) - (qp.delta > 0), ctx::kQpDelta + qp.follows_another, ctx::kQpDelta + 2,
            ctx::kQpDelta + 3, bins);
  put_residual(mb, near, bins);
}

}  // namespace warpenc::h264
