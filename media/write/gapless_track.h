// Copied sound in AVI, which has no timestamps: a packet plays when those before it are over. To keep the sound in
// step, silence fills a late start and any gap, and what comes too early is dropped.
#pragma once

#include <memory>

#include "media/write/track.h"

namespace warpenc::media {

// Null unless players expect its codec in AVI, and libav can make silence in it.
std::unique_ptr<Track> add_gapless_track(AVFormatContext& context, const AVStream& input);

}  // namespace warpenc::media
