#include "media/files/unfinished_files.h"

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

}  // namespace

void remove_unfinished_files() {
  for (const Slot& slot : slots) {
    if (slot.listed) unlink(slot.path.data());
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
