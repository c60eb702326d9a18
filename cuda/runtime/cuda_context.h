// The CUDA context that an encoder works in. The runtime uses whichever context is current, so every call is made with
// this one pushed, and the thread is left as it was.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace warpenc::runtime {

// Throws DeviceError or OutOfMemory, saying what was being done.
void check(cudaError_t result, const char* doing);

class CudaContext {
 public:
  // `context` is a CUcontext, or null for the primary context of device `index`.
  CudaContext(int index, void* context);

  static int device_count();

  [[nodiscard]] int device() const { return device_; }
  // Unlike the handle, this is never reused: not even by a primary context after cudaDeviceReset.
  [[nodiscard]] uint64_t id() const { return id_; }

  // Also relaxes the thread's capture mode. While any thread captures a graph in the global mode, CUDA otherwise takes
  // an allocation or a wait on any other for a mistake, fails it, and spoils the capture. None of our work is in the
  // graph.
  class Current {
   public:
    explicit Current(const CudaContext& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    bool pushed_;
    int capture_mode_;  // The thread's own, while this lives.
  };

  void call(const char* doing, const auto& function) const {
    const Current current(*this);
    check(static_cast<cudaError_t>(function()), doing);
  }

  // For freeing things, which cannot fail. Does nothing after a reset of the device, which leaves every handle
  // dangling.
  void clean_up(const auto& function) const {
    if (!is_alive()) return;
    const Current current(*this);
    function();
    cudaGetLastError();
  }

 private:
  void retain_primary();
  [[nodiscard]] bool is_alive() const;

  void* context_;
  int device_;
  uint64_t id_ = 0;
};

}  // namespace warpenc::runtime
