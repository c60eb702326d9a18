// Brings YCbCr pictures to the stream's depth and colour.
#pragma once

#include <optional>

#include "encoder/colour/conversion.h"
#include "encoder/input/device_buffer.h"
#include "encoder/input/picture.h"

namespace warpenc {

class Recolourer {
 public:
  Recolourer(const Config& config, runtime::Device& device) : config_(config), device_(device) {}

  // The picture is on the device, and comes back as it is if it needs nothing. The result serves until the next call.
  InputPicture recolour(const InputPicture& picture, runtime::Stream& stream);

 private:
  void plan(const colour::Source& source, runtime::Stream& stream);

  const Config& config_;
  runtime::Device& device_;
  std::optional<colour::Source> planned_for_;
  std::optional<Recolour::Job> job_;
  DeviceBuffer<LightPath> light_;
  DeviceBuffer<uint8_t> packed_;
};

}  // namespace warpenc
