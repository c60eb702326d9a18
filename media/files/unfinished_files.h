// The hidden files that are being written, for a front end's signal handler to remove.
#pragma once

#include <atomic>
#include <csignal>
#include <string>

namespace warpenc::media {

// Safe in a signal handler.
void remove_unfinished_files();

// Removes a file, or a folder with the files in it. Safe in a signal handler.
void remove_file_or_folder(const char* path);

// While it lives, no signal ends the process through remove_unfinished_files. For a few renames that belong together.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  sigset_t blocked_before_{};
};

// Keeps a file or a folder on that list while it lives. The list has room for 64; any further ones are not on it.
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
