#include "media/files/unfinished_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <mutex>

namespace warpenc::media {
namespace {

// A handler may run on any thread at any time, so it reads only memory that is never freed.
struct Slot {
  std::atomic<bool> listed;
  std::array<char, PATH_MAX> path;
};
std::array<Slot, 64> slots;
std::atomic<int> uninterrupted;

// Whether it removed any. readdir would allocate.
bool remove_files_in(int folder) {
  bool removed = false;
  alignas(dirent64) std::array<char, 4096> entries{};
  lseek(folder, 0, SEEK_SET);
  for (ssize_t size = 0; (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(&entries[at]);
      removed |= unlinkat(folder, entry.d_name, 0) == 0;
      at += entry.d_reclen;
    }
  }
  return removed;
}

}  // namespace

void remove_file_or_folder(const char* path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) {
    unlink(path);
    return;
  }
  // Another thread may still be adding files.
  while (rmdir(path) != 0 && remove_files_in(folder)) {
  }
  close(folder);
}

Uninterrupted::Uninterrupted() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &blocked_before_);
  ++uninterrupted;
}

Uninterrupted::~Uninterrupted() {
  --uninterrupted;
  pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
}

void remove_unfinished_files() {
  while (uninterrupted > 0) sched_yield();
  for (const Slot& slot : slots) {
    if (slot.listed) remove_file_or_folder(slot.path.data());
  }
}

UnfinishedFile::UnfinishedFile(const std::string& path) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto slot = std::ranges::find_if(slots, [](const Slot& each) { return !each.listed; });
  if (slot == slots.end() || path.size() >= slot->path.size()) return;
  std::copy_n(path.c_str(), path.size() + 1, slot->path.begin());
  listed_ = &slot->listed;
  *listed_ = true;
}

UnfinishedFile::~UnfinishedFile() {
  if (listed_ != nullptr) *listed_ = false;
}

}  // namespace warpenc::media
