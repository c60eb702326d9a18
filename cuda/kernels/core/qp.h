// The scale of QPs that the lookahead and rate control count in, whatever the codec. It is H.264's: 6 doubles the step.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc {

inline constexpr int kMinQp = 1;
inline constexpr int kMaxQp = 51;

// Deeper samples extend the scale downwards, by this much. Kernels get their QPs with it added, as the standard's QP',
// so theirs are never negative, and their step counts the samples' own levels.
constexpr int qp_offset_at(int depth) { return 6 * (depth - 8); }
inline constexpr int kQpOffset = qp_offset_at(kDepth);

// The quantiser step at a QP, in 256ths: 2^((qp - 4) / 6).
WARPENC_TABLE int16_t kStepQ8[6] = {161, 181, 203, 228, 256, 287};
WARPENC_FN int step_q8(int qp) { return kStepQ8[qp % 6] << (qp / 6); }

// A search's lambda, where a bit is worth `share_q8` 256ths of a step in SATD.
WARPENC_FN int satd_lambda_at(int qp, int share_q8) { return greater(step_q8(qp) * share_q8 >> (12 + kExtraBits), 1); }

}  // namespace warpenc
