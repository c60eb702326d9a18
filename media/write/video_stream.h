// The encoded video's entry in the container.
#pragma once

#include <string>
#include <vector>

#include "media/base/container.h"
#include "media/base/video_format.h"

namespace warpenc::media {

AVStream& add_video_stream(AVFormatContext& context, const Container& container, const VideoFormat& format,
                           const warpenc_stream_info& info);

void copy_packet(const warpenc_packet& packet, AVPacket& copy);

// What the format says of the video, and neither the container nor the codec has a place for.
std::vector<std::string> unplaced_video_data(const Container& container, const VideoFormat& format,
                                             const warpenc_stream_info& info);

}  // namespace warpenc::media
