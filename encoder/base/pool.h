// What the pipeline's threads wait on. Closing either wakes every waiter with Stopped.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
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

  void reserve(size_t count) { items_.reserve(count); }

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

// A buffer comes back when its last owner lets go, so the pool's size bounds the work in flight. An owner must hold on
// until the device is done with it. Each of the first `size` takes makes a new buffer: a short clip allocates little,
// and how much does not depend on timing. Only one thread takes.
template <class T>
class Pool {
 public:
  Pool(int size, std::function<T()> make) : size_(size), make_(std::move(make)) { free_.reserve(size); }

  // Makes them all now, where no take may be slow.
  void fill() {
    while (std::ssize(items_) < size_) grow();
  }

  std::shared_ptr<T> take() {
    if (std::ssize(items_) < size_) grow();
    return {free_.pop(), [this](T* item) { free_.push(item); }};
  }

  void close() { free_.close(); }

 private:
  void grow() { free_.push(&items_.emplace_back(make_())); }

  int size_;
  std::function<T()> make_;
  std::deque<T> items_;
  Channel<T*, std::vector<T*>> free_;  // It has room for them all, so giving back cannot fail.
};

}  // namespace warpenc
