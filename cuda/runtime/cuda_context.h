// The CUDA context that an encoder works in. The runtime uses whichever context is current, so every call is made with
// this one pushed, and the thread is left as it was.
#pragma once

#include <cuda_runtime_api.h>

namespace warpenc::runtime {

// Throws DeviceError or OutOfMemory, saying what was being done.
void check(cudaError_t result, const char* doing);

class CudaContext {
 public:
  // `context` is a CUcontext, or null for the primary context of device `index`.
  CudaContext(int index, void* context);

  [[nodiscard]] int device() const { return device_; }

  class Current {
   public:
    explicit Current(const CudaContext& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    bool pushed_;
  };

  void call(const char* doing, const auto& function) const {
    const Current current(*this);
    check(static_cast<cudaError_t>(function()), doing);
  }

 private:
  void* context_;
  int device_;
};

}  // namespace warpenc::runtime
