// Brings pictures of any size to the encoder's, with a Lanczos filter of three lobes.
#pragma once

#include "cuda/kernels/input/scale.h"
#include "encoder/config/config.h"
#include "encoder/input/device_buffer.h"
#include "encoder/input/picture.h"

namespace warpenc {

class Scaler {
 public:
  Scaler(const Config& config, runtime::Device& device);

  // The picture is YUV on the device. The result serves until the next call.
  InputPicture scale(const InputPicture& picture, runtime::Stream& stream);

 private:
  void plan(Extent source, runtime::Stream& stream);

  runtime::Device& device_;
  Colour colour_;
  ScaleKernel::Job job_{};
  DeviceBuffer<int32_t> phases_;
  DeviceBuffer<int16_t> between_;
  DeviceBuffer<uint8_t> packed_;
};

}  // namespace warpenc
