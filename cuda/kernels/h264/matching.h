// What block_matching.h needs to know of H.264.
#pragma once

#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/vector_prediction.h"
#include "cuda/kernels/motion/search.h"

namespace warpenc::h264 {

WARPENC_FN Mv legal_vector(const FrameJob& job, int x, int y, int ref) {
  return Mv::of(clamp(x, -Mv::kLimit, Mv::kLimit), clamp(y, -job.max_vertical_vector, job.max_vertical_vector), ref);
}
constexpr int finest_step(const FrameJob& /*job*/) { return 1; }
constexpr bool is_searched(const FrameJob& /*job*/, int /*mb*/) { return true; }
WARPENC_FN int search_lambda(const FrameJob& job, int mb) { return satd_lambda(job.model, job.qps[mb]); }
WARPENC_FN int sent_bits(const FrameJob& /*job*/, Mv vector, Mv predictor) { return vector_bits(vector, predictor); }

struct Search : SearchKernel<FrameJob>, ForEachDepth {};

}  // namespace warpenc::h264
