// The decoder's buffer: bits flow in at the maximum rate, and each picture's leave at once at its DTS.
#pragma once

#include <algorithm>

#include "encoder/frames/frame_request.h"

namespace warpenc::rate {

inline double inflow(const Terms& terms, double seconds) {
  return static_cast<double>(terms.rate.max_bitrate) * seconds;
}

// The most that the buffer holds when a picture is due. Filler keeps it from rising past where it started, so that
// every stretch of the stream has the rate that was asked for, the first one too.
inline double ceiling(const Config& config, const Terms& terms) {
  const auto size = static_cast<double>(terms.rate.buffer);
  if (!config.filler) return size;
  constexpr double kRounding = 16;
  return std::min(std::max(size * config.buffer_start_q8 / 256, inflow(terms, config.frame_seconds()) + kRounding),
                  size);
}

// How full it is when the first picture is due.
inline double starting_level(const Config& config) {
  if (config.filler) return ceiling(config, {config.rate, {}});
  return static_cast<double>(config.rate.buffer) * config.buffer_start_q8 / 256;
}

}  // namespace warpenc::rate
