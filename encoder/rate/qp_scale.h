// The lookahead and rate control count in H.264's QPs, where 6 doubles the step, whatever the codec.
#pragma once

#include "cuda/kernels/core/qp.h"
#include "encoder/config/config.h"

namespace warpenc::rate {

// From one of the codec's own.
inline int scaled_q8(const Config& config, int qp) { return config.codec->scaled_qp_q8(qp); }

// Unless the user has set a limit, the scale runs past a codec's own QPs at both ends, if they are fewer. Only lambda
// follows it there.
inline int lowest_q8(const Config& config, const Rate& rate) {
  return rate.min_qp == kMinQp ? 256 * kMinQp : scaled_q8(config, rate.min_qp);
}

inline int highest_q8(const Config& config, const Rate& rate) {
  return rate.max_qp == kMaxQp ? 256 * kMaxQp : scaled_q8(config, rate.max_qp);
}

}  // namespace warpenc::rate
