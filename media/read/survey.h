// A run through a file's packets, without decoding the video, for what its header does not tell or gets wrong.
#pragma once

#include <cstdint>
#include <vector>

#include "media/read/packet_reader.h"

namespace warpenc::media {

struct Survey {
  std::vector<InputTrack> tracks;  // Numbered as by any other reader of the file.
  int64_t video_length = 0;        // In microseconds.
};

// Whether a track may start, or change its format, anywhere in the file.
bool needs_survey(const PacketReader& reader);

// Reads a little further than the input is asked for.
Survey survey_file(const Input& input, Listener& listener);

// Counts the video's frames as far as `enough`. If there are more, gives a generous bound from the bytes that those
// took.
int64_t most_frames_in(const Input& input, int64_t enough, Listener& listener);

}  // namespace warpenc::media
