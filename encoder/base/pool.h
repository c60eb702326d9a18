// What the pipeline's threads wait on. Closing either wakes every waiter with Stopped.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace warpenc {

struct Stopped : std::exception {};

template <class T, class Queue = std::deque<T>>
class Channel {
 public:
  void push(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    ready_.notify_one();
  }

  T pop() {
    std::unique_lock lock(mutex_);
    ready_.wait(lock, [this] { return closed_ || !items_.empty(); });
    if (closed_) throw Stopped();
    T item = std::move(items_.front());
    items_.erase(items_.begin());
    return item;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    ready_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable ready_;
  Queue items_;
  bool closed_ = false;
};

// Buffers made at open. One comes back when its last owner lets go, so the pool's size bounds the work in flight.
// An owner must hold on until the device is done with it.
template <class T>
class Pool {
 public:
  Pool(int size, const auto& make) {
    for (int i = 0; i < size; ++i) free_.push(&items_.emplace_back(make()));
  }

  std::shared_ptr<T> take() {
    return {free_.pop(), [this](T* item) { free_.push(item); }};
  }

  void close() { free_.close(); }

 private:
  std::deque<T> items_;
  Channel<T*, std::vector<T*>> free_;  // It has once held them all, so giving back cannot fail.
};

}  // namespace warpenc
