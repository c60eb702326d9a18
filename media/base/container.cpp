#include "media/base/container.h"

#include <algorithm>
#include <filesystem>

namespace warpenc::media {

bool has_extension_of(const Container& container, const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), av_tolower);
  return !extension.empty() && std::ranges::count(container.extensions, extension) > 0;
}

const Container* container_of(const std::string& path) {
  for (const Container* container : kContainers) {
    if (has_extension_of(*container, path)) return container;
  }
  return nullptr;
}

}  // namespace warpenc::media
