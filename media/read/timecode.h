// An editor's timecode for the first frame.
#pragma once

#include <cstdint>
#include <string>

#include "media/read/demuxer.h"

namespace warpenc::media {

// Whether the stream has one for each frame, as H.264 and HEVC can.
inline bool brings_timecode(const AVFrame& frame) { return !side_data(frame, AV_FRAME_DATA_S12M_TIMECODE).empty(); }

// Empty if the input has none.
std::string find_timecode(const Demuxer& demuxer, const AVFrame& first_frame);

// That of the frame so many later. With `pictures_per_frame` of 2 it counts at twice the rate.
std::string advance_timecode(const std::string& timecode, AVRational fps, int64_t frames, int pictures_per_frame);

}  // namespace warpenc::media
