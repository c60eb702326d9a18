// The orientation of the images whose EXIF data not every version of libavcodec reads. All read JPEG's.
#pragma once

#include "media/base/libav.h"

namespace warpenc::media {

// Gives a TIFF, PNG or WebP image a display matrix, which the decoder passes on to its frame.
void add_exif_orientation(AVCodecID codec, AVPacket& packet);

}  // namespace warpenc::media
