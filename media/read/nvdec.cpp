#include "media/read/nvdec.h"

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
  if (handles.contains(*index)) return handles[*index];
  AVBufferRef*& handle = handles[*index];
  const std::string number = std::to_string(*index);
  if (av_hwdevice_ctx_create(&handle, AV_HWDEVICE_TYPE_CUDA, number.c_str(), nullptr, AV_CUDA_USE_PRIMARY_CONTEXT) >=
      0) {
    static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(handle->data)->hwctx)->stream =
        decoding_stream();
  }
  return handle;
}

void* decoding_stream() { return reinterpret_cast<void*>(2); }  // CU_STREAM_PER_THREAD

}  // namespace warpenc::media
