// All that an inter picture needs between its decisions and its coding.
#pragma once

#include "cuda/kernels/core/together.h"
#include "cuda/kernels/h264/code_inter.h"
#include "cuda/kernels/h264/code_intra.h"
#include "cuda/kernels/h264/smooth_qp.h"

namespace warpenc::h264 {

using PrepareCoding = Together<SmoothQp, Together<OrderIntra, ListWork<CodeInter>>>;

}  // namespace warpenc::h264
