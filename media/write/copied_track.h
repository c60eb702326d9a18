// A track whose packets go into the output as they are.
#pragma once

#include <memory>

#include "media/base/container.h"
#include "media/write/track.h"

namespace warpenc::media {

// Null unless players expect its codec in the container.
std::unique_ptr<Track> add_copied_track(AVFormatContext& context, const Container& container, const AVStream& input);

}  // namespace warpenc::media
