// One of the caller's pictures, after the API has checked and cropped it.
#pragma once

#include <array>
#include <optional>

#include "cuda/kernels/input/convert.h"
#include "encoder/colour/conversion.h"

namespace warpenc {

struct InputPicture {
  Extent size{};
  std::array<InputPlane, 3> planes{};  // Y, Cb and Cr, or R, G and B.
  std::optional<RgbSamples> rgb;
  colour::Source colour;          // Unless it is RGB.
  const uint8_t* loan = nullptr;  // The borrowed buffer that holds it, if one does.

  bool on_gpu = false;
  void* cuda_stream = nullptr;
  int following = 0;  // How many more frames of the same batch come in this call.

  [[nodiscard]] Extent size_of(int plane) const { return rgb ? size : size.of_plane(plane); }
  [[nodiscard]] int sample_bytes() const { return rgb ? bytes_of(rgb->type) : bytes_of(colour.depth); }

  static InputPicture packed(Extent size, int depth, const uint8_t* samples) {
    const int bytes = bytes_of_depth(depth);
    InputPicture picture;
    picture.size = size;
    for (int plane = 0; plane < 3; ++plane) {
      picture.planes[plane] = {samples + ptrdiff_t{bytes} * size.start_of(plane),
                               int64_t{bytes} * size.of_plane(plane).width, bytes};
    }
    return picture;
  }
};

}  // namespace warpenc
