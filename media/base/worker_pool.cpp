#include "media/base/worker_pool.h"

#include <algorithm>
#include <utility>

#include "media/base/stopwatch.h"

namespace warpenc::media {

WorkerPool::WorkerPool(int threads) { grow_to(std::max(threads, 0)); }

// Each request to stop wakes all the threads, so stopping and joining them one by one would take quadratic time.
WorkerPool::~WorkerPool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void WorkerPool::grow_to(size_t threads) {
  while (threads_.size() < threads) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::future<double> WorkerPool::post(std::function<void()> job) {
  std::packaged_task<double()> task([job = std::move(job)] {
    const Stopwatch watch;
    job();
    return watch.seconds();
  });
  std::future<double> result = task.get_future();
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(task));
  }
  wake_.notify_one();
  return result;
}

void WorkerPool::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    lock.lock();
  }
}

}  // namespace warpenc::media
