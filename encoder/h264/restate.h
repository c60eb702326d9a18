// Changes what the sequence parameter sets of a finished stream declare.
#pragma once

#include <cstdint>
#include <span>

#include "encoder/config/config.h"

namespace warpenc::h264 {

// See Codec::restate.
bool restate(const Config& from, const Config& to, std::span<uint8_t> bytes);

}  // namespace warpenc::h264
