// OpenH264 as a second judge of Baseline streams.
#pragma once

#include <span>
#include <vector>

#include "tests/support/encode.h"
#include "tests/support/picture.h"

namespace warpenc::test {

// Throws std::runtime_error if the decoder reports an error.
std::vector<Picture> decode_with_openh264(std::span<const Packet> packets);

}  // namespace warpenc::test
