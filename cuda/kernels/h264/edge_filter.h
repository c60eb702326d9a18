// The deblocking filter for one line of samples across one edge (clauses 8.7.2.2 to 8.7.2.4).
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// Tables 8-16 and 8-17, from index 16. Below it nothing is filtered.
inline constexpr int kFirstFilterIndex = 16;
WARPENC_TABLE uint8_t kAlpha[36] = {4,  4,  5,  6,  7,  8,  9,  10, 12,  13,  15,  17,  20,  22,  25,  28,  32,  36,
                                    40, 45, 50, 56, 63, 71, 80, 90, 101, 113, 127, 144, 162, 182, 203, 226, 255, 255};
WARPENC_TABLE uint8_t kBeta[36] = {2,  2,  2,  3,  3,  3,  3,  4,  4,  4,  6,  6,  7,  7,  8,  8,  9,  9,
                                   10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15, 16, 16, 17, 17, 18, 18};
WARPENC_TABLE uint8_t kClip[3][36] = {
    {0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8, 9, 10, 11, 13},
    {0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 8, 10, 11, 12, 13, 15, 17},
    {0, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  2,  2,  2,  2,  3,  3,  3,
     4, 4, 4, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 23, 25}};

// One side of an edge under strength 4. `near` is its first sample and `step` leads away from the edge.
template <bool kLuma>
WARPENC_FN void filter_side_strongly(Sample* near, int step, int across0, int across1, bool smooth) {
  const int s0 = near[0];
  const int s1 = near[step];
  if (!kLuma || !smooth) {
    near[0] = static_cast<Sample>((2 * s1 + s0 + across1 + 2) >> 2);
    return;
  }
  const int s2 = near[2 * step];
  const int inner = s1 + s0 + across0;
  near[0] = static_cast<Sample>((s2 + 2 * inner + across1 + 4) >> 3);
  near[step] = static_cast<Sample>((s2 + inner + 2) >> 2);
  near[2 * step] = static_cast<Sample>((2 * near[3 * step] + 3 * s2 + inner + 4) >> 3);
}

// `q` is the first sample after the edge, and `qp` the mean of the two sides'.
template <bool kLuma>
WARPENC_FN void filter_edge(const FrameJob& job, Sample* q, int step, int strength, int qp) {
  const int index_a = lesser(qp - kQpOffset + job.alpha_offset, 51) - kFirstFilterIndex;
  const int index_b = lesser(qp - kQpOffset + job.beta_offset, 51) - kFirstFilterIndex;
  if (index_a < 0 || index_b < 0) return;
  const int alpha = kAlpha[index_a] << kExtraBits;
  const int beta = kBeta[index_b] << kExtraBits;
  Sample* p = q - step;
  const int p0 = p[0], p1 = p[-step], q0 = q[0], q1 = q[step];
  if (magnitude(p0 - q0) >= alpha || magnitude(p1 - p0) >= beta || magnitude(q1 - q0) >= beta) return;
  const int p2 = kLuma ? p[-2 * step] : 0;
  const int q2 = kLuma ? q[2 * step] : 0;
  const bool p_smooth = kLuma && magnitude(p2 - p0) < beta;
  const bool q_smooth = kLuma && magnitude(q2 - q0) < beta;
  if (strength == 4) {
    const bool small_step = magnitude(p0 - q0) < (alpha >> 2) + 2;
    filter_side_strongly<kLuma>(p, -step, q0, q1, p_smooth && small_step);
    filter_side_strongly<kLuma>(q, step, p0, p1, q_smooth && small_step);
    return;
  }
  const int clip = kClip[strength - 1][index_a] << kExtraBits;
  const int limit = clip + (kLuma ? p_smooth + q_smooth : 1);
  const int delta = clamp((4 * (q0 - p0) + p1 - q1 + 4) >> 3, -limit, limit);
  const int middle = (p0 + q0 + 1) >> 1;
  p[0] = static_cast<Sample>(clip_pixel(p0 + delta));
  q[0] = static_cast<Sample>(clip_pixel(q0 - delta));
  if (p_smooth) p[-step] = static_cast<Sample>(p1 + clamp((p2 + middle - 2 * p1) >> 1, -clip, clip));
  if (q_smooth) q[step] = static_cast<Sample>(q1 + clamp((q2 + middle - 2 * q1) >> 1, -clip, clip));
}

}  // namespace warpenc::h264
