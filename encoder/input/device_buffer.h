// Device memory for a size that only the frames tell.
#pragma once

#include <algorithm>

#include "cuda/runtime/device.h"

namespace warpenc {

// What it outgrows stays with the device, for work that is still queued. Doubling bounds that waste.
template <class T>
class DeviceBuffer {
 public:
  T* at_least(runtime::Device& device, size_t count) {
    if (count <= count_) return data_;
    count = std::max(count, 2 * count_);
    data_ = device.allocate<T>(count);
    count_ = count;
    return data_;
  }

 private:
  T* data_ = nullptr;
  size_t count_ = 0;
};

}  // namespace warpenc
