#include "cuda/runtime/shelf.h"

#include <algorithm>
#include <new>
#include <utility>

#include "cuda/runtime/back_off.h"
#include "cuda/runtime/error.h"

namespace warpenc::runtime {
namespace {

// Even the smallest item costs the driver something, so this bounds their number too.
constexpr uint64_t weight(size_t bytes) { return bytes + 4096; }

}  // namespace

Shelf::Shelf(std::function<void*(size_t)> make, std::function<void(void*)> destroy)
    : make_(std::move(make)), destroy_(std::move(destroy)) {}

Shelf::Loan Shelf::take(size_t bytes, uint64_t ceiling) {
  void* item = reuse(bytes);
  if (item == nullptr) {
    item = make(bytes, ceiling);
    const std::lock_guard lock(mutex_);
    count_loan(bytes);
  }
  return {item, Return{this, bytes}};
}

void Shelf::count_loan(size_t bytes) {
  lent_weight_ += weight(bytes);
  peak_weight_ = std::max(peak_weight_, lent_weight_);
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
  const auto lock = lock_briefly(mutex_);
  const auto entry = kept_.find(bytes);
  if (entry == kept_.end() || entry->second.empty()) return nullptr;
  void* item = entry->second.back().handle;
  entry->second.pop_back();
  kept_weight_ -= weight(bytes);
  count_loan(bytes);
  return item;
}

void* Shelf::make(size_t bytes, uint64_t ceiling) {
  std::unique_lock lock(mutex_);
  const uint64_t lent = lent_weight_ + weight(bytes);
  const uint64_t room = std::max(std::min(2 * std::max(peak_weight_, lent), ceiling), lent) - lent;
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
    const auto lock = lock_briefly(mutex_);
    lent_weight_ -= weight(bytes);
    kept_[bytes].push_back({item, returns_++});
    kept_weight_ += weight(bytes);
  } catch (const std::bad_alloc&) {
    destroy_(item);
  }
}

uint64_t Shelf::shrink_to(uint64_t limit) {
  uint64_t freed = 0;
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    std::erase_if(kept_, [](const auto& entry) { return entry.second.empty(); });
    if (kept_weight_ <= limit) break;
    auto& [bytes, items] =
        *std::ranges::min_element(kept_, {}, [](const auto& entry) { return entry.second[0].returned; });
    void* const oldest = items[0].handle;
    items.erase(items.begin());
    kept_weight_ -= weight(bytes);
    freed += bytes;
    lock.unlock();  // This can wait for the GPU, so other encoders are not locked out meanwhile.
    destroy_(oldest);
  }
  return freed;
}

}  // namespace warpenc::runtime
