// Persistent threads that run jobs in the order given.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace warpenc::media {

// Destroying the pool waits for its jobs.
class WorkerPool {
 public:
  explicit WorkerPool(int threads);
  ~WorkerPool();

  // Starts threads until there are so many.
  void grow_to(size_t threads);

  // The future gives the seconds that the job took, or its exception.
  std::future<double> post(std::function<void()> job);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<double()>> jobs_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace warpenc::media
