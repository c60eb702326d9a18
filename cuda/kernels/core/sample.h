// The depth of a sample, as the kernels' one parameter.
//
// A kernel that touches samples is compiled once for each depth, with WARPENC_DEPTH set; cuda/CMakeLists.txt lists
// them. Host code sees the types of 8 bits whatever the stream has, so a job must be laid out alike at each depth, and
// the host takes sizes from the stream's Layout.
//
// At either depth, offsets and pitches count samples. Sums of magnitudes (SAD, SATD) count 8-bit levels, so searches
// have the same thresholds and limits. Squared errors are exact, and QPs count the samples' own levels: see qp.h.
#pragma once

#include <cstdint>
#include <type_traits>

#ifndef WARPENC_DEPTH
#define WARPENC_DEPTH 8
#endif

namespace warpenc {

inline constexpr int kDepth = WARPENC_DEPTH;
inline constexpr int kExtraBits = kDepth - 8;
inline constexpr int kMaxSample = (1 << kDepth) - 1;
inline constexpr int kMidSample = 1 << (kDepth - 1);

using Sample = std::conditional_t<kDepth == 8, uint8_t, uint16_t>;
// Four samples in a word, the first at the low end.
using Row4 = std::conditional_t<kDepth == 8, uint32_t, uint64_t>;
inline constexpr int kSampleBits = 8 * sizeof(Sample);

constexpr int bytes_of_depth(int depth) { return depth == 8 ? 1 : 2; }

// Marks a kernel that is compiled for each depth. A launch picks by this.
struct ForEachDepth {
  static constexpr int depth_of(const auto& job) {
    if constexpr (requires { job.layout; }) {
      return job.layout.depth;
    } else {
      return job.depth;
    }
  }
};

}  // namespace warpenc
