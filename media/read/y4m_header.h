// The first line of a YUV4MPEG2 file.
#pragma once

#include <cstddef>
#include <optional>

#include "media/base/video_format.h"
#include "media/files/input_file.h"

namespace warpenc::media {

// The format sets no limit on its header lines. Real ones are under 100 bytes.
inline constexpr size_t kMaxY4mLine = 1024;

struct Y4mHeader {
  VideoFormat format;
  size_t size = 0;               // With the newline.
  bool ready_to_encode = false;  // 8-bit 4:2:0 with even sides.
  bool interlaced = false;
};

// Nothing if the file is of another kind. Throws if it is Y4M with a broken header.
std::optional<Y4mHeader> read_y4m_header(const InputFile& file);

}  // namespace warpenc::media
