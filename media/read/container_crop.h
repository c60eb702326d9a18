// The part of the picture that a container says to show: Matroska's PixelCrop, and the clean aperture of MOV and MP4.
// libavformat passes over both before FFmpeg 7.1, so they are read from the file.
#pragma once

#include <optional>

#include "media/base/libav.h"
#include "media/files/file_bytes.h"

namespace warpenc::media {

struct ContainerCrop {
  Size whole;  // Of the pictures that it is meant for.
  Size corner;
  Size size;
  std::optional<AVRational> sample_aspect;  // Where the crop has a say in it.
};

// Nothing where all is shown, or the crop does not fit the picture.
std::optional<ContainerCrop> read_container_crop(const AVFormatContext& file, const AVStream& video, FileBytes& bytes);

}  // namespace warpenc::media
