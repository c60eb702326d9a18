// Whether a file is shorter than its own structure says. Demuxers mostly take a cut for the end.
#pragma once

#include "media/base/libav.h"
#include "media/files/file_bytes.h"

namespace warpenc::media {

// False for the formats that declare no lengths, and for a file that was written to a pipe and so left them open.
bool ends_early(const AVFormatContext& file, FileBytes& bytes);

}  // namespace warpenc::media
