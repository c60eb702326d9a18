// Frames as the library takes them, with the arrays that hold them.
#pragma once

#include <optional>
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
  // The CUDA stream that orders the reads. Where none is known, a call waits for them.
  using CudaStream = std::optional<uintptr_t>;

  // RGB or grey. `axes` are as for Tensor::describe, and `range` is black and white.
  Frames(Tensor array, const std::array<int, 4>& axes, int channels, std::array<float, 2> range, CudaStream stream);

  [[nodiscard]] int count() const { return tensor_.frames; }
  [[nodiscard]] bool on_gpu() const { return tensor_.memory == WARPENC_MEMORY_CUDA; }

  // `stamp` is that of the first, and the others follow it.
  void send(Encoder& encoder, int first, int count, const Stamp& stamp) const;

 private:
  Tensor array_;
  warpenc_tensor tensor_;
};

}  // namespace warpenc::python
