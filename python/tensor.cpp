#include "python/tensor.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "warpenc/warpenc.hpp"

namespace nb = nanobind;

namespace warpenc::python {
namespace {

template <typename Sample>
float read_sound(const std::byte* address) {
  Sample sample{};
  std::memcpy(&sample, address, sizeof sample);
  const auto value = static_cast<float>(sample) / (std::is_integral_v<Sample> ? 32768.0F : 1.0F);
  return value >= -1 ? std::min(value, 1.0F) : value < -1 ? -1.0F : 0.0F;
}

}  // namespace

std::string Tensor::dtype() const {
  static constexpr std::array kKinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const nb::dlpack::dtype type = array_.dtype();
  return (type.code < kKinds.size() ? kKinds[type.code] : "float") + std::to_string(type.bits * type.lanes);
}

int64_t Tensor::stride_of(int axis) const {
  return size_of(axis) == 1 ? 0 : array_.stride(axis) * static_cast<int64_t>(array_.itemsize());
}

warpenc_tensor Tensor::describe(const std::array<int, 4>& axes) const {
  static const std::map<std::string, warpenc_sample_type> kTypes{{"uint8", WARPENC_SAMPLE_UINT8},
                                                                 {"float16", WARPENC_SAMPLE_FLOAT16},
                                                                 {"bfloat16", WARPENC_SAMPLE_BFLOAT16},
                                                                 {"float32", WARPENC_SAMPLE_FLOAT32},
                                                                 {"float64", WARPENC_SAMPLE_FLOAT64}};
  const auto count = [&](int axis) { return static_cast<int>(std::min<int64_t>(size_of(axis), INT32_MAX)); };
  const int device = array_.device_type();
  auto tensor = sized<warpenc_tensor>();
  tensor.data = array_.data();
  tensor.memory = device == nb::device::cuda::value || device == nb::device::cuda_managed::value ? WARPENC_MEMORY_CUDA
                                                                                                 : WARPENC_MEMORY_HOST;
  tensor.type = kTypes.at(dtype());
  tensor.frames = count(axes[0]);
  tensor.height = count(axes[1]);
  tensor.width = count(axes[2]);
  tensor.frame_stride = stride_of(axes[0]);
  tensor.row_stride = stride_of(axes[1]);
  tensor.pixel_stride = stride_of(axes[2]);
  tensor.channel_stride = stride_of(axes[3]);
  return tensor;
}

nb::bytes Tensor::interleave(int time, int channels) const {
  static const std::map<std::string, float (*)(const std::byte*)> kReaders{
      {"int16", read_sound<int16_t>}, {"float32", read_sound<float>}, {"float64", read_sound<double>}};
  const auto read = kReaders.at(dtype());
  const int64_t count = size_of(channels);
  const int64_t time_stride = stride_of(time);
  const int64_t channel_stride = stride_of(channels);
  std::vector<float> samples(size_of(time) * count);
  for (int64_t i = 0; i < std::ssize(samples); ++i) {
    samples[i] =
        read(static_cast<const std::byte*>(array_.data()) + i / count * time_stride + i % count * channel_stride);
  }
  return nb::bytes(samples.data(), samples.size() * sizeof(float));
}

}  // namespace warpenc::python
