// The kinds of file that the program writes.
#pragma once

#include <array>
#include <string_view>

namespace warpenc::cli {

struct Container {
  std::string_view name;  // For --muxer.
  const char* title;      // For messages.
  const char* libav_name;
  std::array<std::string_view, 2> extensions;
};

inline constexpr Container kMp4{"mp4", "MP4", "mp4", {".mp4", ".m4v"}};
inline constexpr Container kMatroska{"mkv", "MKV", "matroska", {".mkv"}};
inline constexpr Container kAnnexB{"h264", "Annex B", "h264", {".h264", ".264"}};
inline constexpr std::array kContainers{&kMp4, &kMatroska, &kAnnexB};

}  // namespace warpenc::cli
