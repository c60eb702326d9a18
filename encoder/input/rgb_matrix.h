// From RGB to the matrix and range that a stream is tagged with.
#pragma once

#include <optional>

#include "cuda/kernels/input/convert.h"
#include "encoder/config/config.h"

namespace warpenc {

// Nothing for a matrix that is unspecified or not a plain one.
std::optional<RgbMatrix> rgb_matrix(const Config& config);

}  // namespace warpenc
