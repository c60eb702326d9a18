#include "media/files/file_names.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/atomic_file.h"

namespace warpenc::media {

namespace fs = std::filesystem;

bool is_device_or_pipe(const std::string& path) {
  std::error_code error;
  return fs::is_character_file(path, error) || fs::is_fifo(path, error);
}

bool names_a_stream(const std::string& path) { return path == kStandardStream || is_device_or_pipe(path); }

std::string identity_of(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 ? fmt::format("{}:{}", file.st_dev, file.st_ino) : resolved(path).string();
}

}  // namespace warpenc::media
