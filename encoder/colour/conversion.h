// Works out the matrices and curves with which the Recolour kernel brings a picture to the stream's colour.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/kernels/input/recolour.h"
#include "encoder/config/config.h"

namespace warpenc::colour {

// What a YCbCr picture holds.
struct Source {
  Colour tags;
  SampleDepth depth = SampleDepth::k8;
  int peak_nits = 0;                   // 0 where unknown.
  std::vector<uint8_t> icc_profile{};  // If there is one, it stands for the primaries and the transfer of SDR.

  bool operator==(const Source&) const = default;
};

struct Conversion {
  AffineMap map;
  std::unique_ptr<LightPath> light;  // Null where the map does it all.
};

// Both throw EncoderError with WARPENC_ERROR_ARGUMENT, for a matrix or a profile that they cannot undo. The
// first also refuses what a lossless stream would not keep.
void check_convertible(const Source& source, const Config& config);
// Nothing where the samples serve as they are.
std::optional<Conversion> plan_conversion(const Source& source, const Config& config);

}  // namespace warpenc::colour
