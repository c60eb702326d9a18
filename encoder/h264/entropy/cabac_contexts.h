// The states of CABAC's contexts at the start of a slice.
#pragma once

#include <array>

#include "cuda/kernels/h264/record.h"
#include "encoder/h264/entropy/cabac_states.h"

namespace warpenc::h264 {

using ContextStates = std::array<ContextState, ctx::kCount>;

ContextStates initial_context_states(SliceType type, int cabac_init_idc, int qp);

}  // namespace warpenc::h264
