#include "media/write/ladder_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <regex>
#include <string_view>

extern "C" {
#include <libavutil/crc.h>
}

namespace warpenc::media {
namespace {

struct Written {
  std::unique_ptr<uint8_t, decltype(&av_free)> bytes{nullptr, av_free};
  size_t size = 0;
};

Written close_buffer(AVIOContext* file) {
  uint8_t* bytes = nullptr;
  const int size = avio_close_dyn_buf(file, &bytes);
  return {{bytes, av_free}, static_cast<size_t>(std::max(size, 0))};
}

std::string track_of(const std::string& file) { return file.substr(0, file.find('_')); }

bool is_ladder_file(const std::string& name) {
  static const std::regex kNames(R"((\d+p(-\d+)?|audio\d+|stream\d+)(\.m3u8|_init\.mp4|_\d+\.m4s))");
  return std::regex_match(name, kNames);
}

}  // namespace

std::string ladder_folder_of(const Container& container, const std::string& path) {
  constexpr size_t kLongest = 100;
  const std::filesystem::path index(path);
  const std::string whole = index.extension() == container.extensions[0] ? index.stem() : index.filename();
  std::string name = std::regex_replace(whole.substr(0, kLongest), std::regex("[^A-Za-z0-9._-]+"), "_");
  if (name != whole) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(whole.data());
    name += fmt::format("-{:08x}", av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), UINT32_MAX, bytes, whole.size()));
  }
  return index.parent_path() / fmt::format("{}_{}", name, container.name);
}

void add_ladder_folder(const Container& container, OutputFile& index) {
  index.add_folder(ladder_folder_of(container, index.name()), is_ladder_file);
}

LadderFiles::~LadderFiles() {
  for (const auto& [file, name] : open_) close_buffer(file);
}

void LadderFiles::serve(AVFormatContext& muxer) {
  muxer.opaque = this;
  muxer.io_open = [](AVFormatContext* context, AVIOContext** file, const char* url, int, AVDictionary**) {
    return static_cast<LadderFiles*>(context->opaque)->open(file, url);
  };
  muxer.io_close2 = [](AVFormatContext* context, AVIOContext* file) {
    return static_cast<LadderFiles*>(context->opaque)->close(file);
  };
}

void LadderFiles::check() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<std::string> LadderFiles::files_of(const std::string& track) const {
  std::vector<std::string> names;
  for (const auto& [name, size] : sizes_) {
    if (track_of(name) == track) names.push_back(name);
  }
  return names;
}

int LadderFiles::open(AVIOContext** file, const char* url) noexcept {
  const int result = avio_open_dyn_buf(file);
  try {
    if (result >= 0) open_[*file] = av_basename(url);
  } catch (...) {
    failure_ = std::current_exception();
  }
  return result;
}

// A muxer that heard of a failure would only try again.
int LadderFiles::close(AVIOContext* file) noexcept {
  const auto entry = open_.extract(file);
  if (!entry) return 0;
  const int error = file->error;
  const Written written = close_buffer(file);
  try {
    if (error < 0) throw std::bad_alloc();
    const std::string& name = entry.mapped();
    const std::string_view bytes(reinterpret_cast<const char*>(written.bytes.get()), written.size);
    if (name.ends_with(".m3u8") || name.ends_with(".mpd")) {
      texts_[name] = bytes;
    } else if (!left_out_.contains(track_of(name))) {
      sizes_[name] = std::ssize(bytes);
      folder_.write(name, bytes);
    }
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
  return 0;
}

}  // namespace warpenc::media
