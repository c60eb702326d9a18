#include "cli/devices.h"

#include <fmt/core.h>

#include <sstream>

#include "cli/option_values.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {

std::vector<warpenc_device_info> gpus() {
  std::vector<warpenc_device_info> found;
  auto info = sized<warpenc_device_info>();
  while (warpenc_get_device(static_cast<int>(found.size()), &info) == WARPENC_OK) found.push_back(info);
  return found;
}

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

}  // namespace warpenc::cli
