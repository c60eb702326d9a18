// The folder of a ladder, and how libav's muxers write into it.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "media/base/container.h"
#include "media/files/output_file.h"

namespace warpenc::media {

// Beside the master playlist or the manifest. Its own name needs no escaping in a URL, a playlist or XML.
std::string ladder_folder_of(const Container& container, const std::string& path);
void add_ladder_folder(const Container& container, OutputFile& index);

// The muxers read patterns into paths, cut long ones short, and overlook a full disk. So they get plain names, and
// write to memory. Segments go from there into the folder, and playlists and manifests are kept.
class LadderFiles {
 public:
  static constexpr const char* kRoot = "ladder:/";

  explicit LadderFiles(const OutputFolder& folder) : folder_(folder) {}
  LadderFiles(const LadderFiles&) = delete;
  LadderFiles& operator=(const LadderFiles&) = delete;
  ~LadderFiles();

  // This must outlive the muxer.
  void serve(AVFormatContext& muxer);
  // Keeps the files of a track out of the folder.
  void leave_out(const std::string& track) { left_out_.insert(track); }
  // Throws what went wrong during the muxer's calls.
  void check() const;

  [[nodiscard]] const std::string& text_of(const std::string& name) const { return texts_.at(name); }
  [[nodiscard]] std::vector<std::string> files_of(const std::string& track) const;
  [[nodiscard]] int64_t size_of(const std::string& name) const { return sizes_.at(name); }

 private:
  int open(AVIOContext** file, const char* url) noexcept;
  int close(AVIOContext* file) noexcept;

  const OutputFolder& folder_;
  std::map<AVIOContext*, std::string> open_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, int64_t> sizes_;
  std::set<std::string> left_out_;
  std::exception_ptr failure_;
};

}  // namespace warpenc::media
