#include "python/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "warpenc/warpenc.hpp"

namespace nb = nanobind;

namespace warpenc::python {
namespace {

template <typename Sample>
Sample load(const std::byte* address) {
  Sample sample{};
  std::memcpy(&sample, address, sizeof sample);
  return sample;
}

float read_float16(const std::byte* address) {
  constexpr uint32_t kInfinity = 0x7C00;
  const uint32_t bits = load<uint16_t>(address);
  if ((bits & kInfinity) == kInfinity) return NAN;
  // The product moves the exponent from a bias of 15 to one of 127.
  return std::bit_cast<float>((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * 0x1p112F;
}

// Gives a function that reads one sample, with int16 scaled to lie from -1 to 1.
auto reader_of(const std::string& dtype) {
  static const std::map<std::string, float (*)(const std::byte*)> kReaders{
      {"int16", [](const std::byte* at) { return static_cast<float>(load<int16_t>(at)) / 32768; }},
      {"float16", read_float16},
      {"bfloat16", [](const std::byte* at) { return std::bit_cast<float>(uint32_t{load<uint16_t>(at)} << 16); }},
      {"float32", load<float>},
      {"float64", [](const std::byte* at) { return static_cast<float>(load<double>(at)); }}};
  return kReaders.at(dtype);
}

template <typename Sample>
std::array<int, 3> extremes_of(const warpenc_tensor& tensor) {
  Sample least = std::numeric_limits<Sample>::max();
  Sample greatest = 0;
  Sample bits = 0;
  const auto scan = [&](const std::byte* row, auto step) {
    for (int64_t x = 0; x < tensor.width; ++x) {
      const auto value = load<Sample>(row + x * step);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      bits |= value;
    }
  };
  for (int64_t frame = 0; frame < tensor.frames; ++frame) {
    for (int64_t y = 0; y < tensor.height; ++y) {
      const auto* row =
          static_cast<const std::byte*>(tensor.data) + frame * tensor.frame_stride + y * tensor.row_stride;
      // With a constant step the compiler can use vectors.
      constexpr std::integral_constant<ptrdiff_t, sizeof(Sample)> kPacked;
      tensor.pixel_stride == kPacked ? scan(row, kPacked) : scan(row, tensor.pixel_stride);
    }
  }
  return {least, greatest, bits};
}

}  // namespace

std::string Tensor::dtype() const {
  static constexpr std::array kKinds{"int", "uint", "float", "handle", "bfloat", "complex"};
  const nb::dlpack::dtype type = array_.dtype();
  if (type.code == static_cast<uint8_t>(nb::dlpack::dtype_code::Bool)) return "bool";
  return (type.code < kKinds.size() ? kKinds[type.code] : "float") + std::to_string(type.bits * type.lanes);
}

int64_t Tensor::stride_of(int axis) const {
  return size_of(axis) == 1 ? 0 : array_.stride(axis) * static_cast<int64_t>(array_.itemsize());
}

std::vector<int64_t> Tensor::strides() const {
  std::vector<int64_t> all(array_.ndim());
  for (int axis = 0; axis < std::ssize(all); ++axis) all[axis] = stride_of(axis);
  return all;
}

warpenc_memory Tensor::memory() const {
  const int device = array_.device_type();
  const bool on_gpu = device == nb::device::cuda::value || device == nb::device::cuda_managed::value;
  return on_gpu ? WARPENC_MEMORY_CUDA : WARPENC_MEMORY_HOST;
}

warpenc_tensor Tensor::describe(const std::array<int, 4>& axes) const {
  static const std::map<std::string, warpenc_sample_type> kTypes{
      {"bool", WARPENC_SAMPLE_UINT8},      {"uint8", WARPENC_SAMPLE_UINT8},       {"uint16", WARPENC_SAMPLE_UINT16},
      {"float16", WARPENC_SAMPLE_FLOAT16}, {"bfloat16", WARPENC_SAMPLE_BFLOAT16}, {"float32", WARPENC_SAMPLE_FLOAT32},
      {"float64", WARPENC_SAMPLE_FLOAT64}};
  const auto count = [&](int axis) { return static_cast<int>(std::min<int64_t>(size_of(axis), INT32_MAX)); };
  auto tensor = sized<warpenc_tensor>();
  tensor.data = array_.data();
  tensor.memory = memory();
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

Sound Tensor::interleave(int time, int channels) const {
  const auto read = reader_of(dtype());
  const int64_t time_stride = stride_of(time);
  const int64_t channel_stride = stride_of(channels);
  const int count = static_cast<int>(size_of(channels));
  const auto* data = static_cast<const std::byte*>(array_.data());
  Sound sound{std::vector<float>(size_of(time) * count), count};
  for (int64_t i = 0; i < std::ssize(sound.samples); ++i) {
    const float value = read(data + i / count * time_stride + i % count * channel_stride);
    if (std::isfinite(value)) sound.peak = std::max(sound.peak, std::abs(value));
    sound.samples[i] = std::isnan(value) ? 0 : std::clamp(value, -1.0F, 1.0F);
  }
  return sound;
}

std::tuple<float, float, float> Tensor::overshoot(const std::array<int, 4>& axes, std::array<int, 2> steps,
                                                  float allowed, float most) const {
  const auto read = reader_of(dtype());
  const warpenc_tensor tensor = describe(axes);
  const int64_t colours = std::min<int64_t>(size_of(axes[3]), 3);
  float worst = 0;
  float least = INFINITY;
  float greatest = -INFINITY;
  for (int64_t frame = 0; frame < tensor.frames; ++frame) {
    float sum = 0;
    int count = 0;
    for (int64_t y = 0; y < tensor.height; y += steps[0]) {
      const auto* row =
          static_cast<const std::byte*>(tensor.data) + frame * tensor.frame_stride + y * tensor.row_stride;
      for (int64_t x = 0; x < tensor.width; x += steps[1]) {
        for (int64_t colour = 0; colour < colours; ++colour, ++count) {
          const float value = read(row + x * tensor.pixel_stride + colour * tensor.channel_stride);
          if (!std::isfinite(value)) continue;
          sum += std::clamp(std::max(-value, value - 1) - allowed, 0.0F, most);
          least = std::min(least, value);
          greatest = std::max(greatest, value);
        }
      }
    }
    worst = std::max(worst, sum / static_cast<float>(count));
  }
  return {worst, least, greatest};
}

std::array<int, 3> Tensor::extremes(const std::array<int, 4>& axes) const {
  const warpenc_tensor tensor = describe(axes);
  return tensor.type == WARPENC_SAMPLE_UINT16 ? extremes_of<uint16_t>(tensor) : extremes_of<uint8_t>(tensor);
}

}  // namespace warpenc::python
