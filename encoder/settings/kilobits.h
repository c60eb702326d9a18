// Rates and buffers count kilobits here, as in x264, and bits in libavcodec and most of Python.
#pragma once

#include "encoder/config/config.h"
#include "encoder/settings/x264.h"

namespace warpenc::settings {

// A number that ends in this is taken as it stands, however high.
constexpr char kKilobitsSuffix = 'k';

// Refuses a bare number that is so high for the picture that it must have been meant as bits.
void check_kilobits(const ValueMap& values, const Config& config);

}  // namespace warpenc::settings
