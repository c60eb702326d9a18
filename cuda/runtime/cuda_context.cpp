#include "cuda/runtime/cuda_context.h"

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "cuda/runtime/error.h"

namespace warpenc::runtime {
namespace {

// Looked up at run time, so that the library loads where there is no driver.
class Driver {
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);

  template <class Function>
  Function* find(const char* name) {
    if (library_ == nullptr) throw DeviceError("no NVIDIA driver: libcuda.so.1 cannot be loaded");
    void* function = dlsym(library_, name);
    if (function == nullptr) throw DeviceError(std::string("the NVIDIA driver is too old: it lacks ") + name);
    return reinterpret_cast<Function*>(function);
  }

 public:
  decltype(cuDeviceGet)* get_device = find<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(cuDevicePrimaryCtxRetain)* retain_primary =
      find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(cuCtxGetId)* get_id = find<decltype(cuCtxGetId)>("cuCtxGetId");
  CUresult (*push)(CUcontext) = find<CUresult(CUcontext)>("cuCtxPushCurrent_v2");
  CUresult (*pop)(CUcontext*) = find<CUresult(CUcontext*)>("cuCtxPopCurrent_v2");
  CUresult (*exchange_capture_mode)(int*) = find<CUresult(int*)>("cuThreadExchangeStreamCaptureMode");
};

const Driver& driver() {
  static const Driver kDriver;
  return kDriver;
}

}  // namespace

void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  const std::string message = std::string(doing) + ": " + cudaGetErrorString(result);
  if (result == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

int CudaContext::device_count() {
  driver();  // Its error says more than the runtime's.
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for CUDA devices");
  return count;
}

CudaContext::CudaContext(int index, void* context) : context_(context), device_(index) {
  const int count = device_count();
  if (context != nullptr) {
    call("using the given CUDA context", [&] { return cudaGetDevice(&device_); });
  } else if (index < count) {
    retain_primary();
  } else {
    throw DeviceError("there is no CUDA device " + std::to_string(index) + ": the devices are 0 to " +
                      std::to_string(count - 1));
  }
  unsigned long long id = 0;
  call("identifying the CUDA context", [&] { return driver().get_id(static_cast<CUcontext>(context_), &id); });
  id_ = id;
}

// The driver's and the runtime's error codes agree. The context is never released: making it again takes tenths of a
// second.
void CudaContext::retain_primary() {
  CUdevice device = 0;
  CUcontext primary = nullptr;
  check(static_cast<cudaError_t>(driver().get_device(&device, device_)), "opening the CUDA device");
  check(static_cast<cudaError_t>(driver().retain_primary(&primary, device)), "making a CUDA context");
  context_ = primary;
}

bool CudaContext::is_alive() const {
  unsigned long long id = 0;
  return driver().get_id(static_cast<CUcontext>(context_), &id) == CUDA_SUCCESS && id == id_;
}

CudaContext::Current::Current(const CudaContext& context)
    : pushed_(driver().push(static_cast<CUcontext>(context.context_)) == CUDA_SUCCESS),
      capture_mode_(CU_STREAM_CAPTURE_MODE_RELAXED) {
  driver().exchange_capture_mode(&capture_mode_);
}

CudaContext::Current::~Current() {
  driver().exchange_capture_mode(&capture_mode_);
  CUcontext popped = nullptr;
  if (pushed_) driver().pop(&popped);
}

}  // namespace warpenc::runtime
