// What block_matching.h needs to know of MPEG-4, and the neighbours that a vector is priced against.
#pragma once

#include "cuda/kernels/motion/half_planes.h"
#include "cuda/kernels/motion/search.h"
#include "cuda/kernels/mpeg4/vectors.h"
#include "cuda/kernels/mpeg4/vop_job.h"

namespace warpenc::mpeg4 {

WARPENC_FN Block4 luma_block(const VopJob& job, int list, Mv /*vector*/, LumaTaps taps) {
  return block_at_taps(job.ref_planes[list], taps);
}
constexpr int finest_step(const VopJob& job) { return 1 << job.unit_shift(); }
constexpr Mv legal_vector(const VopJob& job, int x, int y, int /*ref*/) {
  const int limit = (VectorCoding{kMaxVectorCode, 0}.range() - 1) * finest_step(job);
  return Mv::of(clamp(x, -limit, limit), clamp(y, -limit, limit));
}
constexpr bool is_searched(const VopJob& job, int mb) {
  return job.type != PictureType::kB || job.colocated[mb].mode != Mode::kSkipped;
}
constexpr int search_lambda(const VopJob& job, int mb) {
  return greater(static_cast<int>(job.pressed(mb).quantiser_q8) * job.model.satd_lambda >> 11, 1);
}
constexpr int ref_bits(const VopJob& /*job*/, int /*list*/, int /*ref*/) { return 0; }
WARPENC_FN int sent_bits(const VopJob& job, Mv vector, Mv predictor) {
  return difference_bits((vector.x() - predictor.x()) >> job.unit_shift()) +
         difference_bits((vector.y() - predictor.y()) >> job.unit_shift());
}

using Matcher = BlockMatcher<VopJob>;
using Search = SearchKernel<VopJob>;

constexpr VectorCoding coding_of(const VopJob& job, int list) {
  return {job.work.facts->vector_codes[list], job.unit_shift()};
}

constexpr Mv estimated_vector(const VopJob& job, int x, int y, int quadrant) {
  const int mb = mb_at(job.layout, x, y);
  return mb < 0 ? Mv::of(0, 0) : job.work.estimate[mb].mv[0][quadrant];
}

constexpr Around estimated_around(const VopJob& job, int x, int y) {
  return {{estimated_vector(job, x - 1, y, 1), estimated_vector(job, x - 1, y, 3)},
          {estimated_vector(job, x, y - 1, 2), estimated_vector(job, x, y - 1, 3)},
          estimated_vector(job, x + 1, y - 1, 2),
          !job.starts_slice(y)};
}

// Of a P-frame's macroblock.
WARPENC_FN int vectors_bits(const VectorCoding& coding, const Around& around, const Choice& choice) {
  const Mv* own = choice.motion.mv[0];
  int bits = 0;
  WARPENC_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    if (quadrant < vector_count(choice.mode))
      bits += coding.bits(own[quadrant], predicted_vector(around, own, quadrant));
  }
  return bits;
}

}  // namespace warpenc::mpeg4
