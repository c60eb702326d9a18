// What a display matrix asks for.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace warpenc::media {

// How a display matrix turns and mirrors the picture, to the nearest quarter.
struct Orientation {
  explicit Orientation(std::span<const uint8_t> display_matrix);

  bool sideways = false;
  std::string filters;  // That do the same to the pixels. Empty for an upright one.
};

}  // namespace warpenc::media
