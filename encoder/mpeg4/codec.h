#pragma once

#include "encoder/config/codec.h"

namespace warpenc::mpeg4 {

extern const Codec kCodec;

}  // namespace warpenc::mpeg4
