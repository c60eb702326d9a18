// How the channels of sound that must be encoded are laid out in tracks.
#pragma once

#include <optional>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::media {

struct SoundPart {
  const char* layout;                // As libav names it.
  std::optional<int> first_channel;  // Of the input's, for a part that takes only one or two.
};

// One part where the encoder has a layout for the channels. Else pairs, since any wider layout would take one channel
// for the subwoofer's and cut off all but its bass.
std::vector<SoundPart> plan_sound(const AVChannelLayout& channels, int most_channels);

// The part's channels of a frame, with names that the resampler can mix by.
AvPtr<AVFrame> take_part(const AVFrame& frame, const SoundPart& part);

}  // namespace warpenc::media
