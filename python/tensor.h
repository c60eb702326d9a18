// An array of any framework, through DLPack or the buffer protocol.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <string>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc::python {

class Tensor {
 public:
  using Array = nanobind::ndarray<nanobind::ro>;

  explicit Tensor(Array array) : array_(std::move(array)) {}

  [[nodiscard]] std::vector<int64_t> shape() const { return {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()}; }
  // As NumPy would call it.
  [[nodiscard]] std::string dtype() const;

  // The data, memory, type, size and strides. `axes` are those of time, height, width and channels, or -1.
  [[nodiscard]] warpenc_tensor describe(const std::array<int, 4>& axes) const;

  // Host samples as packed float32, with the axis of `channels`, if that is not -1, running fastest.
  [[nodiscard]] nanobind::bytes interleave(int time, int channels) const;

 private:
  [[nodiscard]] int64_t size_of(int axis) const { return axis < 0 ? 1 : shape().at(axis); }
  [[nodiscard]] int64_t stride_of(int axis) const;

  Array array_;
};

}  // namespace warpenc::python
