// How vectors are predicted, sent and inferred (clauses 7.6.3, 7.6.5 and 7.6.9.5).
#pragma once

#include "cuda/kernels/motion/motion.h"
#include "cuda/kernels/mpeg4/codes.h"

namespace warpenc::mpeg4 {

inline constexpr int kMaxVectorCode = 7;

// The vectors that touch a macroblock of a P-VOP. They are zero outside the picture.
struct Around {
  Mv left[2];
  Mv top[2];
  Mv top_right;
  bool has_top;  // In the same slice.
};

// `own` needs only the quadrants before this one. A lone vector is predicted as the first.
constexpr Mv predicted_vector(const Around& around, const Mv* own, int quadrant) {
  if (quadrant >= 2) return median(quadrant == 2 ? around.left[1] : own[2], own[0], own[1]);
  const Mv left = quadrant == 0 ? around.left[0] : own[0];
  return around.has_top ? median(left, around.top[quadrant], around.top_right) : left;
}

// How a picture sends the vectors of one list.
struct VectorCoding {
  int code;   // vop_fcode
  int shift;  // From quarter samples to the stream's unit.

  [[nodiscard]] constexpr int range() const { return 16 << code; }

  [[nodiscard]] constexpr Mv nearest(Mv vector) const {
    const auto within = [&](int value) { return clamp(value, -(range() << shift), (range() - 1) << shift); };
    return Mv::of(within(vector.x()), within(vector.y()));
  }

  // A difference wraps round, so every vector in range can follow every other.
  [[nodiscard]] constexpr int difference(int value, int predictor) const {
    return ((((value - predictor) >> shift) + range()) & (2 * range() - 1)) - range();
  }

  // Into kVectorCodes. Above 0, the sign and code - 1 low bits follow.
  [[nodiscard]] constexpr int index_of(int difference) const { return ((magnitude(difference) - 1) >> (code - 1)) + 1; }

  [[nodiscard]] WARPENC_FN int bits(int value, int predictor) const {
    const int index = index_of(difference(value, predictor));
    return kVectorCodes[index].length + (index > 0 ? code : 0);
  }
  [[nodiscard]] WARPENC_FN int bits(Mv vector, Mv predictor) const {
    return bits(vector.x(), predictor.x()) + bits(vector.y(), predictor.y());
  }
};

// What direct mode makes of one vector of the P-VOP that follows.
struct Direct {
  Mv colocated;
  Mv scaled[2];

  static constexpr Direct of(Mv colocated, int past_distance, int anchor_distance, int shift) {
    const auto share = [&](int distance) {
      const auto part = [&](int value) { return (value >> shift) * distance / anchor_distance * (1 << shift); };
      return Mv::of(part(colocated.x()), part(colocated.y()));
    };
    return {colocated, {share(past_distance), share(past_distance - anchor_distance)}};
  }

  [[nodiscard]] constexpr Mv vector(int list, Mv delta) const {
    const Mv forward = Mv::of(scaled[0].x() + delta.x(), scaled[0].y() + delta.y());
    if (list == 0) return forward;
    return Mv::of(delta.x() == 0 ? scaled[1].x() : forward.x() - colocated.x(),
                  delta.y() == 0 ? scaled[1].y() : forward.y() - colocated.y());
  }
};

// In half samples of chroma, from the four of luma (Table 7-9). For one vector this comes to its own rule.
constexpr Mv chroma_vector(const Mv* luma) {
  const auto rounded = [](int sum) {
    constexpr uint32_t kRaised = 0b1100'0000'1111'1000;
    return (sum >> 3) + has_bit(kRaised, sum & 15);
  };
  return Mv::of(rounded(luma[0].x() / 2 + luma[1].x() / 2 + luma[2].x() / 2 + luma[3].x() / 2),
                rounded(luma[0].y() / 2 + luma[1].y() / 2 + luma[2].y() / 2 + luma[3].y() / 2));
}

}  // namespace warpenc::mpeg4
