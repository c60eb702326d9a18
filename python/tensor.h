// An array of any framework, through DLPack or the buffer protocol.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc::python {

struct Sound {
  std::vector<float> samples;  // Interleaved, from -1 to 1.
  int channels = 0;
  float peak = 0;  // The greatest finite magnitude before clamping.
};

class Tensor {
 public:
  using Array = nanobind::ndarray<nanobind::ro>;

  explicit Tensor(Array array) : array_(std::move(array)) {}

  [[nodiscard]] std::vector<int64_t> shape() const { return {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()}; }
  // In bytes.
  [[nodiscard]] std::vector<int64_t> strides() const;
  [[nodiscard]] const std::byte* data() const { return static_cast<const std::byte*>(array_.data()); }
  [[nodiscard]] warpenc_memory memory() const;
  // As NumPy would call it.
  [[nodiscard]] std::string dtype() const;

  // The data, memory, type, size and strides. `axes` are those of time, height, width and channels, or -1.
  [[nodiscard]] warpenc_tensor describe(const std::array<int, 4>& axes) const;

  // Of sound in host memory. `time` and `channels` are axes, and the latter may be -1.
  [[nodiscard]] Sound interleave(int time, int channels) const;

  // Of frames in host memory, by how much a frame's colours lie more than `allowed` outside 0 to 1, in the mean and in
  // the worst frame, and then the least and the greatest value. A value counts for `most` at most, and for nothing
  // unless it is finite. `steps` are from one row that is read to the next, and likewise for columns.
  [[nodiscard]] std::tuple<float, float, float> overshoot(const std::array<int, 4>& axes, std::array<int, 2> steps,
                                                          float allowed, float most) const;

  // Of grey integers in host memory: the least, the greatest, and all the bits that any has set.
  [[nodiscard]] std::array<int, 3> extremes(const std::array<int, 4>& axes) const;

 private:
  [[nodiscard]] int64_t size_of(int axis) const { return axis < 0 ? 1 : shape().at(axis); }
  [[nodiscard]] int64_t stride_of(int axis) const;

  Array array_;
};

}  // namespace warpenc::python
