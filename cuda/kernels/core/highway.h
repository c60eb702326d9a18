// Highway, for the instruction set that the compiler's flags name. Only the sources that cmake/kernels.cmake writes
// include this, ahead of the kernels, whose leaves then switch to namespace `simd`.
#pragma once

// Dispatch is ours, and Highway's assertions would need its library.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_IS_DEBUG_BUILD 0
// A block is 16 bytes, so scalable vectors would gain nothing over NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <hwy/highway.h>

// Where Highway would only emulate vectors, as it does for SSE2 before version 1.0.4, the leaves on words are faster.
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#define WARPENC_SIMD
#endif
