// Subtitles of one kind of text as those of another.
#pragma once

#include <memory>

#include "media/write/track.h"

namespace warpenc::media {

// Null if they are no text, or libav has no codec for them.
std::unique_ptr<Track> add_text_track(AVFormatContext& context, const AVStream& input, AVCodecID codec);

}  // namespace warpenc::media
