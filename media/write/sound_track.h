// Sound that the container cannot take, as AAC. In AVI it becomes AC-3, which the players of such files know.
#pragma once

#include <memory>
#include <vector>

#include "media/base/container.h"
#include "media/write/track.h"

namespace warpenc::media {

// For AAC or AC-3, at the nearest rate that is no lower. A rate of 0 is that of sound that a pipe has only announced.
AvPtr<AVCodecContext> open_sound_encoder(const AVCodec& codec, const char* layout, int rate);

// Several where the channels are too many for one. None if libav has no codec for it.
std::vector<std::unique_ptr<Track>> add_sound_tracks(AVFormatContext& context, const Container& container,
                                                     const AVStream& input);

}  // namespace warpenc::media
