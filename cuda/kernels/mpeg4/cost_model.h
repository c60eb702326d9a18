// How the MPEG-4 kernels trade bits against distortion. The codes are fixed, so bits are counted and not modelled.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc::mpeg4 {

inline constexpr int kMaxQuantiser = 31;

// A block's cost is its squared error times this, plus lambda for each bit.
inline constexpr int kErrorCost = 8;

struct CostModel {
  // Lambda, in 64ths of the squared quantiser.
  int lambda = 46;
  int intra_lambda = 40;  // In an I-frame.
  int satd_lambda = 70;   // SATD for a bit, in 256ths of a step.

  // In bits.
  int intra_dcs = 20;
  int b_remedy = 20;  // What a B-frame would spend on a macroblock that differs from its reference.

  int hysteresis = 352;   // In 256ths of a QP: the quantiser follows only what is wanted further off than this.
  int long_vectors = 50;  // A longer vector code is used once one macroblock in this many needs it.
};

// A quantiser's step is twice itself, and H.264's is 2^((QP - 4) / 6).
WARPENC_FN int qp_q8_of(int quantiser) { return 10 * 256 + 6 * log2_q8(quantiser); }

// What a QP asks for. It may lie between the quantisers, or beyond them, and lambda follows it there.
struct Wanted {
  uint32_t quantiser_q8;

  static constexpr Wanted at(int qp_q8) {
    return {static_cast<uint32_t>(exp2_q8((clamp(qp_q8, 0, 70 * 256) + 2 * 256) / 6) >> 2)};
  }
  [[nodiscard]] constexpr int quantiser() const {
    return clamp(static_cast<int>(quantiser_q8 + 128) >> 8, 1, kMaxQuantiser);
  }
  [[nodiscard]] constexpr int lambda(int share) const {
    return static_cast<int>((uint64_t{quantiser_q8} * quantiser_q8 >> 8) * share / (256 * 64 / kErrorCost)) + 1;
  }
};

}  // namespace warpenc::mpeg4
