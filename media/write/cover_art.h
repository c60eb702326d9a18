// The picture that a file is listed with.
#pragma once

#include <memory>

#include "media/base/container.h"
#include "media/write/track.h"

namespace warpenc::media {

// Null if the container has no place for it. Call this once the file's tags are set.
std::unique_ptr<Track> add_cover_art(AVFormatContext& context, const Container& container, const AVStream& input);

}  // namespace warpenc::media
