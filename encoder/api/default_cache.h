// What the default context keeps between encoders.
#pragma once

#include "cuda/runtime/device_cache.h"

namespace warpenc::api {

// Never destroyed: when a process exits, CUDA may have shut down already.
inline runtime::DeviceCache& default_cache() {
  static auto* const kCache = new runtime::DeviceCache;
  return *kCache;
}

}  // namespace warpenc::api
