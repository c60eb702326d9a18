#include "encoder/rate/quality.h"

#include <algorithm>

#include "encoder/rate/qp_scale.h"

namespace warpenc::rate {

// A frame that shows for less time matters less: as in x264, 2.4 QP for each doubling of the rate, from 1 to 100.
int duration_offset_q8(double seconds) {
  const double hundredths = 100.001 / std::clamp(seconds, 0.01, 1.0);
  return (log2_q8(static_cast<uint32_t>(hundredths)) - log2_q8(2500)) * 12 / 5;
}

int constant_qp_q8(const Config& config, const Rate& rate) {
  if (rate.qp) return scaled_q8(config, *rate.qp);
  const Tuning& tuning = config.tuning;
  constexpr int kPivot = 23 * 256;
  // Propagation lowers the QP only as far as frames lean on each other, and each keyframe ends that.
  const int halvings_q8 = std::max(log2_q8(16) - log2_q8(config.keyint), 0);
  return kPivot + (rate.crf_q8 - kPivot) * tuning.crf_slope / 64 + duration_offset_q8(config.frame_seconds()) +
         (config.propagate ? tuning.propagated_crf - tuning.short_keyint * halvings_q8 / 256 : tuning.plain_crf);
}

}  // namespace warpenc::rate
