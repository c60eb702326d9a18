// HDR's mastering display and light levels, between a container's side data and the library's settings.
#pragma once

#include <map>
#include <string>

#include "media/base/video_format.h"

namespace warpenc::media {

inline bool describes_hdr(const SideData& data) {
  return data.type == AV_PKT_DATA_MASTERING_DISPLAY_METADATA || data.type == AV_PKT_DATA_CONTENT_LIGHT_LEVEL;
}

// What the user's settings say takes the place of the input's side data.
void take_chosen_hdr(const std::map<std::string, std::string>& chosen, VideoFormat& format);

// Where the settings, which are otherwise complete, make an H.264 stream of HDR, its keyframes get the side data.
void describe_hdr(const VideoFormat& format, Settings& settings);

}  // namespace warpenc::media
