// The playlists of an HLS ladder (RFC 8216). Libav's own master playlist has only nominal bitrates, and no frame rate.
#pragma once

#include <string>
#include <vector>

#include "media/write/ladder_files.h"
#include "media/write/ladder_track.h"

namespace warpenc::media {

// Writes each track's playlist into the folder, and returns the master playlist.
std::string finish_hls(const std::vector<LadderTrack>& tracks, const LadderFiles& files, const OutputFolder& folder);

}  // namespace warpenc::media
