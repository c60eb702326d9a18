// Cuts small blocks from large ones. Pinning memory stops all other calls of the driver for a while, however little it
// is, and a batch of small clips wants thousands of blocks.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

namespace warpenc::runtime {

// Any thread may use it. A slab goes with the last of its blocks, and their room is not used again before.
class Slabs {
 public:
  Slabs(std::function<void*(size_t)> make, std::function<void(void*)> destroy)
      : make_(std::move(make)), destroy_(std::move(destroy)) {}

  void* allocate(size_t bytes) {
    bytes = (bytes / kAlignment + 1) * kAlignment;
    const std::lock_guard lock(mutex_);
    if (bytes > kSlabBytes / 8) return add_slab(bytes, 1)->first;
    if (bytes > left_) {
      newest_ = add_slab(kSlabBytes, 0);
      left_ = kSlabBytes;
    }
    ++newest_->second;
    left_ -= bytes;
    return newest_->first + left_;
  }

  void free(void* block) {
    std::unique_lock lock(mutex_);
    const auto slab = std::prev(blocks_.upper_bound(static_cast<std::byte*>(block)));
    if (--slab->second > 0) return;
    if (left_ > 0 && slab == newest_) left_ = 0;
    std::byte* const start = blocks_.extract(slab).key();
    lock.unlock();
    destroy_(start);
  }

 private:
  using Counts = std::map<std::byte*, int>;  // By the start of the slab.
  static constexpr size_t kSlabBytes = 2 << 20;
  static constexpr size_t kAlignment = 256;

  // The entry comes first, so that a lack of memory for it loses no slab.
  Counts::iterator add_slab(size_t bytes, int blocks) {
    Counts::node_type entry = Counts{{nullptr, blocks}}.extract(nullptr);
    entry.key() = static_cast<std::byte*>(make_(bytes));
    return blocks_.insert(std::move(entry)).position;
  }

  std::function<void*(size_t)> make_;
  std::function<void(void*)> destroy_;
  std::mutex mutex_;
  Counts blocks_;
  Counts::iterator newest_;
  size_t left_ = 0;  // Of that.
};

}  // namespace warpenc::runtime
