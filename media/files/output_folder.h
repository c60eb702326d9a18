// A folder of files that appears under its name only when it is complete.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "media/files/unfinished_files.h"

namespace warpenc::media {

// It is hidden until then, and only SIGKILL leaves that behind.
class OutputFolder {
 public:
  // An older folder is replaced only if all that it holds are plain files with names that `is_own`.
  OutputFolder(std::string name, bool overwrite, std::function<bool(const std::string&)> is_own);
  ~OutputFolder();

  [[nodiscard]] const std::string& name() const { return name_; }

  void write(const std::string& file, std::string_view bytes) const;
  // `change` gets a descriptor that is open to read and write.
  void edit(const std::string& file, const std::function<void(int)>& change) const;

  // Takes its name, and calls `commit_index`. If that throws, the older folder gets its name back.
  void commit(const std::function<void()>& commit_index);

 private:
  void refuse_if_taken() const;

  std::string name_;
  bool overwrite_;
  std::function<bool(const std::string&)> is_own_;
  std::filesystem::path target_;  // Where the name leads.
  std::filesystem::path hidden_;
  UnfinishedFile cleanup_;
};

}  // namespace warpenc::media
