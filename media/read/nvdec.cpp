#include "media/read/nvdec.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <mutex>

// Both handles are only passed on, so no CUDA header is needed.
#define CUDA_VERSION 0
using CUcontext = void*;
using CUstream = void*;
extern "C" {
#include <libavutil/hwcontext_cuda.h>
}

#include "warpenc/warpenc.hpp"

namespace warpenc::media {
namespace {

template <class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = kDriver != nullptr ? dlsym(kDriver, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

// libav would refuse one that PyTorch or an encoder has started. Where none has, threads sleep while NVDEC works.
CUcontext primary_context(int index) {
  constexpr unsigned kBlockingSync = 4;
  int device = 0;
  unsigned flags = 0;
  int is_active = 0;
  if (!call_driver("cuDeviceGet", &device, index) ||
      !call_driver("cuDevicePrimaryCtxGetState", device, &flags, &is_active))
    return nullptr;
  if (is_active == 0) call_driver("cuDevicePrimaryCtxSetFlags_v2", device, kBlockingSync);
  CUcontext context = nullptr;
  return call_driver("cuDevicePrimaryCtxRetain", &context, device) ? context : nullptr;
}

AVBufferRef* open_device(int index) {
  CUcontext context = primary_context(index);
  AVBufferRef* handle = context != nullptr ? av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA) : nullptr;
  if (handle == nullptr) return nullptr;
  auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(handle->data)->hwctx);
  cuda.cuda_ctx = context;
  cuda.stream = decoding_stream();
  if (av_hwdevice_ctx_init(handle) < 0) av_buffer_unref(&handle);
  return handle;
}

}  // namespace

std::optional<int> gpu_index(const std::string& device) {
  const char* stand_in = std::getenv("WARPENC_DEVICE");
  const std::string name = device == "auto" && stand_in != nullptr && *stand_in != '\0' ? stand_in : device;
  if (name != "auto" && !name.starts_with("cuda")) return std::nullopt;
  const int index = name.starts_with("cuda:") ? static_cast<int>(std::strtol(name.c_str() + 5, nullptr, 10)) : 0;
  auto info = sized<warpenc_device_info>();
  return warpenc_get_device(index, &info) == WARPENC_OK ? std::optional(index) : std::nullopt;
}

AVBufferRef* decoding_device(const std::string& device) {
  static std::mutex mutex;
  static std::map<int, AVBufferRef*> handles;
  const std::optional<int> index = gpu_index(device);
  if (!index) return nullptr;
  const std::lock_guard lock(mutex);
  if (!handles.contains(*index)) handles[*index] = open_device(*index);
  return handles[*index];
}

void* decoding_stream() { return reinterpret_cast<void*>(2); }  // CU_STREAM_PER_THREAD

}  // namespace warpenc::media
