// The input's chapters, moved to the output's times.
#pragma once

#include <cstdint>

#include "media/base/libav.h"

namespace warpenc::media {

// Those that touch the stretch from `origin` on. It and the length are in microseconds.
void copy_chapters(const AVFormatContext& file, int64_t origin, int64_t length, AVFormatContext& output);

}  // namespace warpenc::media
