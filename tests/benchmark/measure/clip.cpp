#include "tests/benchmark/measure/clip.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace warpenc::bench {
namespace {

std::string_view map_file(const std::string& path, std::shared_ptr<const void>& owner) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw std::system_error(errno, std::generic_category(), path);
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  close(file);
  if (data == MAP_FAILED) throw std::runtime_error(path + " is empty, or not a regular file");
  owner.reset(data, [size](void* mapping) { munmap(mapping, size); });
  return {static_cast<const char*>(data), size};
}

// Returns whether the header describes a clip that can be measured.
bool parse_header(std::string_view line, Clip& clip) {
  std::istringstream fields{std::string(line)};
  std::string field;
  if (!(fields >> field) || field != "YUV4MPEG2") return false;
  while (fields >> field) {
    std::istringstream value(field.substr(1));
    char colon = 0;
    if (field[0] == 'W') value >> clip.width;
    if (field[0] == 'H') value >> clip.height;
    if (field[0] == 'F') value >> clip.fps_num >> colon >> clip.fps_den;
    if (!value) return false;
    const bool is_420 = field == "C420" || field == "C420jpeg" || field == "C420mpeg2" || field == "C420paldv";
    if (field == "C420p10") clip.depth = 10;
    if (field[0] == 'C' && !is_420 && clip.depth == 8) return false;
  }
  const auto fits = [](int length) { return length >= 8 && length % 2 == 0; };
  return fits(clip.width) && fits(clip.height) && clip.fps_num > 0 && clip.fps_den > 0;
}

}  // namespace

Plane Clip::plane(int frame, int component) const {
  const int phase = frame % period();
  const uint8_t* luma = frames[phase < count() ? phase : period() - phase];
  const int pitch = depth == 8 ? width : 2 * width;
  if (component == 0) return {luma, pitch, width, height, depth};
  const size_t chroma_bytes = frame_bytes() / 6;
  return {luma + chroma_bytes * (3 + component), pitch / 2, width / 2, height / 2, depth};
}

Clip Clip::with_length(int length) const {
  Clip result = *this;
  result.frames.resize(length);
  for (int frame = 0; frame < length; ++frame) result.frames[frame] = plane(frame, 0).data;
  return result;
}

Clip load_y4m(const std::string& path) {
  Clip clip;
  std::string_view rest = map_file(path, clip.storage);
  const auto take_line = [&rest] {
    const std::string_view line = rest.substr(0, rest.substr(0, 1024).find('\n') + 1);
    rest.remove_prefix(line.size());
    return line;
  };
  if (!parse_header(take_line(), clip)) {
    throw std::runtime_error(path + " is not 4:2:0 Y4M of 8 or 10 bits, and of an even size of at least 8x8");
  }
  do {
    if (!take_line().starts_with("FRAME") || rest.size() < clip.frame_bytes()) {
      throw std::runtime_error(path + " is cut off at frame " + std::to_string(clip.count()));
    }
    clip.frames.push_back(reinterpret_cast<const uint8_t*>(rest.data()));
    rest.remove_prefix(clip.frame_bytes());
  } while (!rest.empty());
  return clip;
}

}  // namespace warpenc::bench
