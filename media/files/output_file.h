// A file that appears under its name only when it is complete.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>

#include "media/files/unfinished_files.h"

namespace warpenc::media {

// "-" is standard output. Other data goes to a file in the same folder that has no name until commit(), so that even
// SIGKILL leaves nothing. Where the file system has no such files, it has a hidden name.
class OutputFile {
 public:
  OutputFile(std::string name, bool overwrite);
  ~OutputFile();

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] bool is_stream() const { return temporary_.empty(); }

  // For a writer that opens the file itself, instead of using write() and close().
  [[nodiscard]] const std::string& path_to_write() const { return path_to_write_; }

  void write(const void* data, size_t size);

  // Apart from commit(), so that all files of a run are known to be whole before any replaces an older one.
  void close();
  void commit();
  // The same under a name that ends in ".partial" and is free. Returns that, or nothing for a stream.
  std::string commit_partial();

 private:
  void create_temporary();
  void refuse_if_taken() const;
  [[noreturn]] void fail() const;

  std::string name_;
  bool overwrite_;
  std::filesystem::path target_;  // The name with its links followed.
  std::string temporary_;         // Empty for a device or pipe, and after the commit.
  std::string path_to_write_ = name_;
  int nameless_ = -1;  // A descriptor.
  std::optional<UnfinishedFile> cleanup_;
  std::FILE* stream_ = nullptr;
};

}  // namespace warpenc::media
