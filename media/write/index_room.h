// Room for an MP4's index before the packets. Without it, the whole file must be moved at the end.
#pragma once

#include <cstdint>
#include <optional>

#include "media/base/libav.h"

namespace warpenc::media {

// The room is for the largest index that the packets could have, and what is not used stays as padding.
class IndexRoom {
 public:
  // For a muxer that has all its streams and tags, with the video first. Nothing where the room would be a noticeable
  // share of the file, or it has tracks other than video and sound.
  static std::optional<IndexRoom> plan(AVFormatContext& muxer, int64_t frames, double expected_bytes);

  // Writes the header, with the room. These return libav's results.
  int write_header();
  void count(const AVStream& stream);
  // Before the trailer. If more packets came than were expected, the file is moved after all.
  int settle();

 private:
  IndexRoom(AVFormatContext& muxer, int64_t size, int64_t used) : muxer_(&muxer), size_(size), used_(used) {}

  AVFormatContext* muxer_;
  int64_t size_;
  int64_t used_;  // At most.
  int64_t start_ = 0;
};

}  // namespace warpenc::media
