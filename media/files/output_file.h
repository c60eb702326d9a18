// A file that appears under its name only when it is complete.
#pragma once

#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "common/atomic_file.h"
#include "media/files/output_folder.h"
#include "media/files/unfinished_files.h"

namespace warpenc::media {

// "-" is standard output. It, devices and pipes are written in place, and all else as an AtomicFile.
class OutputFile {
 public:
  OutputFile(std::string name, bool overwrite);
  ~OutputFile();

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] bool is_stream() const { return !file_; }

  // For a writer that opens the file itself, instead of using write() and close().
  [[nodiscard]] const std::string& path_to_write() const { return file_ ? file_->path() : name_; }

  // Open to read and write. A stream has none.
  [[nodiscard]] int descriptor() const { return file_ ? file_->descriptor() : -1; }

  // For a file that is an index of others. commit() names both, or neither.
  void add_folder(std::string name, std::function<bool(const std::string&)> is_own) {
    folder_.emplace(std::move(name), overwrite_, std::move(is_own));
  }
  [[nodiscard]] const OutputFolder& folder() const { return *folder_; }

  void write(const void* data, size_t size);

  // Apart from commit(), so that all files of a run are known to be whole before any replaces an older one.
  void close();
  void commit();
  // The same under a name that ends in ".partial" and is free. Returns that, or nothing for a stream.
  std::string commit_partial();

 private:
  void refuse_if_taken() const;
  [[noreturn]] void fail() const;

  std::string name_;
  bool overwrite_;
  std::optional<AtomicFile> file_;
  std::optional<UnfinishedFile> cleanup_;
  std::optional<OutputFolder> folder_;
  std::FILE* stream_ = nullptr;
};

}  // namespace warpenc::media
