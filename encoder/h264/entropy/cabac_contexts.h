// The CABAC contexts: where each syntax element's begin (table 9-34), and their states at the start of a slice.
#pragma once

#include <array>

#include "cuda/kernels/h264/record.h"
#include "encoder/h264/entropy/cabac_states.h"

namespace warpenc::h264 {
namespace ctx {

inline constexpr int kBypass = 0;  // Belongs to SI slices, so it is free to mark bypass bins.
inline constexpr int kMbTypeI = 3;
inline constexpr int kSkipP = 11;
inline constexpr int kMbTypeP = 14;
inline constexpr int kIntraTypeP = 17;
inline constexpr int kSubMbTypeP = 21;
inline constexpr int kSkipB = 24;
inline constexpr int kMbTypeB = 27;
inline constexpr int kIntraTypeB = 32;
inline constexpr int kSubMbTypeB = 36;
inline constexpr int kMvdX = 40;
inline constexpr int kMvdY = 47;
inline constexpr int kRefIdx = 54;
inline constexpr int kQpDelta = 60;
inline constexpr int kChromaMode = 64;
inline constexpr int kModePredicted = 68;
inline constexpr int kRemainingMode = 69;
inline constexpr int kCbpLuma = 73;
inline constexpr int kCbpChroma = 77;
inline constexpr int kCodedBlock = 85;
inline constexpr int kSignificant = 105;
inline constexpr int kLast = 166;
inline constexpr int kLevel = 227;
inline constexpr int kTerminate = 276;
inline constexpr int kTransform8x8 = 399;
inline constexpr int kSignificant8x8 = 402;
inline constexpr int kLast8x8 = 417;
inline constexpr int kLevel8x8 = 426;
inline constexpr int kCount = 436;

}  // namespace ctx

using ContextStates = std::array<ContextState, ctx::kCount>;

ContextStates initial_context_states(SliceType type, int cabac_init_idc, int qp);

}  // namespace warpenc::h264
