#include "cuda/runtime/queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda/kernels/core/deliver.h"

namespace warpenc::runtime {

Work& Queue::open() {
  if (!open_) open_ = std::make_unique<Work>(device_.client(), Kind::kLookahead);
  return *open_;
}

void Queue::upload(void* to, std::span<const std::byte> bytes) {
  const size_t size = (bytes.size() + 3) / 4 * 4;
  const Block pinned = device_.borrow(size, Memory::kPinned);
  std::memcpy(pinned.get(), bytes.data(), bytes.size());
  hold(pinned);
  launch<Deliver>(Deliver::Job{to, pinned.get(), size});
}

void Queue::submit() {
  if (!open_) return;
  then([this] { submit_next(); });
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(open_));
    if (std::exchange(running_, true)) return;
  }
  submit_next();
}

std::unique_ptr<Work> Queue::hand_over(Kind kind) {
  if (const std::lock_guard lock(mutex_); std::exchange(running_, true)) return nullptr;
  then([this] { submit_next(); });
  open_->become(kind);
  return std::move(open_);
}

void Queue::submit_next() {
  std::unique_lock lock(mutex_);
  running_ = !waiting_.empty();
  if (!running_) return;
  std::unique_ptr<Work> next = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  device_.engine().submit(std::move(next));
}

}  // namespace warpenc::runtime
