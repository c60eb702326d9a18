#include "cli/devices.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>

// Both handles are only passed on, so no CUDA header is needed.
#define CUDA_VERSION 0
using CUcontext = void*;
using CUstream = void*;
extern "C" {
#include <libavutil/hwcontext_cuda.h>
}

#include "cli/option_values.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {
namespace {

std::vector<warpenc_device_info> gpus() {
  std::vector<warpenc_device_info> found;
  auto info = sized<warpenc_device_info>();
  while (warpenc_get_device(static_cast<int>(found.size()), &info) == WARPENC_OK) found.push_back(info);
  return found;
}

}  // namespace

std::vector<std::string> read_devices(const std::string& text) {
  std::vector<std::string> devices;
  std::istringstream names(text + ",");
  for (std::string name; std::getline(names, name, ',');) {
    if (name == "cuda:all") {
      const size_t count = std::max<size_t>(gpus().size(), 1);  // With none, the encoder says why.
      for (size_t index = 0; index < count; ++index) devices.push_back(fmt::format("cuda:{}", index));
      continue;
    }
    if (!devices.empty() && devices.back().starts_with("cuda:") && av_isdigit(name[0]) != 0)
      name = fmt::format("cuda:{}", name);
    check_setting("device", name);
    devices.push_back(name);
  }
  return devices;
}

std::string describe_devices() {
  std::string text;
  for (int index = 0; const warpenc_device_info& gpu : gpus()) {
    text += fmt::format("cuda:{:<3}{}, {} MiB, compute capability {}.{}\n", index++, gpu.name, gpu.memory_bytes >> 20,
                        gpu.compute_capability / 10, gpu.compute_capability % 10);
  }
  return fmt::format(
      "{}cpu     {}", text,
      text.empty() ? fmt::format("the only one ({})", warpenc_last_error()) : "the same bytes, far slower");
}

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

}  // namespace warpenc::cli
