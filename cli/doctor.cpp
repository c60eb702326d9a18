#include "cli/doctor.h"

#include <fmt/core.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "cli/devices.h"
#include "media/base/libav.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {
namespace {

// A card that is listed may still be full, or have no kernels in this build, so only a frame tells.
std::string try_a_frame() {
  constexpr int kSide = 64;
  std::string fallback;
  Settings settings;
  settings.set("width", kSide).set("height", kSide).set_log([&fallback](warpenc_log_level level, const char* message) {
    if (level == WARPENC_LOG_WARNING) fallback = message;
  });
  Encoder encoder(settings);

  std::vector<uint8_t> samples(size_t{kSide} * kSide);
  auto frame = sized<warpenc_frame>();
  frame.format = WARPENC_FORMAT_NV12;
  frame.width = frame.height = kSide;
  frame.planes[0] = frame.planes[1] = samples.data();
  frame.pitches[0] = frame.pitches[1] = kSide;
  encoder.send(frame);
  encoder.flush();
  while (encoder.receive()) {
  }

  const warpenc_stream_info info = encoder.info();
  const char* device = std::getenv("WARPENC_DEVICE");
  const bool is_chosen = device != nullptr && *device != '\0' && std::string(device) != "auto";
  const std::string usual = is_chosen ? "WARPENC_DEVICE says so" : "it is the first GPU, and it works";
  return fmt::format("Backend: {}, with {} host threads\nWhy: {}", info.device_name, info.threads,
                     fallback.empty() ? usual : fallback);
}

}  // namespace

bool run_doctor() {
  fmt::print("warpenc {}, with FFmpeg {}\n", warpenc_version(), av_version_info());
  for (const char* name : {"WARPENC_DEVICE", "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES"}) {
    if (const char* value = std::getenv(name)) fmt::print("{}={}\n", name, value);
  }
  fmt::print("\n{}\n\n", describe_devices());
  try {
    fmt::print("{}\n", try_a_frame());
    return true;
  } catch (const Error& error) {
    fmt::print("Backend: none\nWhy: {}\n", error.what());
    return false;
  }
}

}  // namespace warpenc::cli
