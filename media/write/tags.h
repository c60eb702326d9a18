// The tags of the file and of its tracks: which still hold after encoding, and which a container has a place for.
#pragma once

#include <string>
#include <vector>

#include "media/base/container.h"

namespace warpenc::media {

// Whether it describes how a file is stored, as "encoder" and "duration" do.
bool is_storage_tag(const std::string& key);

// All but those.
void copy_file_tags(const AVDictionary* input, AVFormatContext& output);
void copy_track_tags(const AVStream& input, AVStream& output);

// MP4 and MOV have a fixed list of tags that all players read, and QuickTime's free keys. libav writes one or the
// other.
bool needs_free_keys(const Container& container, const AVFormatContext& output);

// The keys that the muxer will not write.
std::vector<std::string> unplaced_file_tags(const Container& container, const AVFormatContext& output);
std::vector<std::string> unplaced_track_tags(const Container& container, const AVStream& output);

}  // namespace warpenc::media
