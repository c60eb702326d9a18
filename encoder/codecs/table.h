#pragma once

#include <span>

#include "encoder/config/codec.h"

namespace warpenc {

// The first is the default.
std::span<const Codec* const> codecs();

}  // namespace warpenc
