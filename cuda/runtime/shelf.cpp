#include "cuda/runtime/shelf.h"

#include <algorithm>
#include <new>
#include <utility>

#include "cuda/runtime/error.h"

namespace warpenc::runtime {
namespace {

// Even the smallest item costs the driver something, so this bounds their number too.
constexpr uint64_t weight(size_t bytes) { return bytes + 4096; }

}  // namespace

Shelf::Shelf(std::function<void*(size_t)> make, std::function<void(void*)> destroy)
    : make_(std::move(make)), destroy_(std::move(destroy)) {}

Shelf::Loan Shelf::take(size_t bytes) {
  void* item = reuse(bytes);
  if (item == nullptr) item = make(bytes);
  const std::lock_guard lock(mutex_);
  lent_weight_ += weight(bytes);
  peak_weight_ = std::max(peak_weight_, lent_weight_);
  return {item, Return{this, bytes}};
}

uint64_t Shelf::trim() {
  {
    const std::lock_guard lock(mutex_);
    peak_weight_ = lent_weight_;
  }
  return shrink_to(0);
}

// The newest, so that items which are no longer needed grow old.
void* Shelf::reuse(size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto entry = by_size_.upper_bound(bytes);
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): || orders the test before the step.
  if (entry == by_size_.begin() || (--entry)->first != bytes) return nullptr;
  void* item = entry->second->handle;
  kept_.erase(entry->second);
  by_size_.erase(entry);
  kept_weight_ -= weight(bytes);
  return item;
}

void* Shelf::make(size_t bytes) {
  std::unique_lock lock(mutex_);
  const uint64_t lent = lent_weight_ + weight(bytes);
  const uint64_t room = 2 * std::max(peak_weight_, lent) - lent;
  lock.unlock();
  shrink_to(room);
  try {
    return make_(bytes);
  } catch (const OutOfMemory&) {
    shrink_to(0);
  } catch (const std::bad_alloc&) {
    shrink_to(0);
  }
  return make_(bytes);
}

void Shelf::put_back(void* item, size_t bytes) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    lent_weight_ -= weight(bytes);
    Items node{{item, bytes}};
    by_size_.emplace(bytes, node.begin());
    kept_.splice(kept_.end(), node);
    kept_weight_ += weight(bytes);
  } catch (const std::bad_alloc&) {
    destroy_(item);
  }
}

uint64_t Shelf::shrink_to(uint64_t limit) {
  Items dropped;
  {
    const std::lock_guard lock(mutex_);
    while (kept_weight_ > limit) {
      const size_t bytes = kept_.front().bytes;
      by_size_.erase(by_size_.lower_bound(bytes));
      kept_weight_ -= weight(bytes);
      dropped.splice(dropped.end(), kept_, kept_.begin());
    }
  }
  // This can wait for the GPU, so other encoders are not locked out meanwhile.
  uint64_t freed = 0;
  for (const Item& item : dropped) {
    destroy_(item.handle);
    freed += item.bytes;
  }
  return freed;
}

}  // namespace warpenc::runtime
