// The manifest of a DASH ladder (ISO/IEC 23009-1).
#pragma once

#include <string>
#include <vector>

#include "media/write/ladder_track.h"

namespace warpenc::media {

// In microseconds.
struct DashTimes {
  int64_t start;   // The first frame's timestamp in the segments.
  int64_t buffer;  // How long the largest buffer takes to fill at its rung's bandwidth.
};

// Libav's manifest, completed. That knows neither the folder nor the start, and cuts times down to tenths of a second.
std::string finish_dash(const std::string& manifest, const std::vector<LadderTrack>& tracks, const std::string& folder,
                        DashTimes times);

}  // namespace warpenc::media
