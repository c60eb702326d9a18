// The hidden files that are being written, for a front end's signal handler to remove.
#pragma once

#include <atomic>
#include <string>

namespace warpenc::media {

// Safe in a signal handler.
void remove_unfinished_files();

// Keeps a file on that list while it lives. The list has room for 64; any further ones are not on it.
class UnfinishedFile {
 public:
  explicit UnfinishedFile(const std::string& path);
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;
  ~UnfinishedFile();

 private:
  std::atomic<bool>* listed_ = nullptr;
};

}  // namespace warpenc::media
