#pragma once

#include "encoder/config/codec.h"

namespace warpenc::h264 {

extern const Codec kCodec;

}  // namespace warpenc::h264
