// Failures of a device.
#pragma once

#include <stdexcept>

namespace warpenc::runtime {

class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace warpenc::runtime
