// Frames as the library takes them, with the arrays that hold them.
#pragma once

#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "python/tensor.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::python {

struct Stamp {
  int64_t pts = 0;
  int64_t duration = 0;
  bool keyframe = false;
};

class Frames {
 public:
  // The CUDA stream that orders the reads. Where none is known, a send of RGB waits for them.
  using CudaStream = std::optional<uintptr_t>;
  // An array, and in bytes the plane's place in it, its pitch, and the step to the next frame's.
  using Plane = std::tuple<Tensor, int64_t, int64_t, int64_t>;

  // RGB or grey. `axes` are as for Tensor::describe, and `range` is black and white.
  Frames(Tensor array, const std::array<int, 4>& axes, int channels, std::array<float, 2> range, CudaStream stream);
  // YUV in a warpenc_format. `colour` has the fields of warpenc_colour, but for the last.
  Frames(std::vector<Plane> planes, int format, int count, std::array<int, 2> size, std::array<int, 4> colour,
         CudaStream stream);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] bool on_gpu() const { return std::get<Tensor>(planes_[0]).memory() == WARPENC_MEMORY_CUDA; }

  // `stamp` is that of the first, and the others follow it.
  void send(Encoder& encoder, int first, int count, const Stamp& stamp) const;

 private:
  std::vector<Plane> planes_;
  int count_;
  std::variant<warpenc_tensor, warpenc_frame> model_;
};

}  // namespace warpenc::python
