// Whether a file is shorter, or longer, than its own structure says. Demuxers mostly say nothing of either.
#pragma once

#include "media/base/libav.h"
#include "media/files/file_bytes.h"

namespace warpenc::media {

// False for the formats that declare no lengths, and for a file that was written to a pipe and so left them open.
bool ends_early(const AVFormatContext& file, FileBytes& bytes);

// The same for the packet that holds one image. False for codecs whose decoders notice.
bool image_ends_early(AVCodecID codec, const AVPacket& packet);

// Whether another file of its kind follows, which the demuxer would pass over.
bool has_another_appended(const AVFormatContext& file, FileBytes& bytes);

}  // namespace warpenc::media
