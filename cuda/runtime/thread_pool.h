// Host threads that sleep until there is work.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpenc::runtime {

// The cores that this process may use: its affinity mask, cut to its cgroup's CPU quota.
int usable_cores();

class ThreadPool {
 public:
  // 0 threads means usable_cores(). A thread that runs out of work stays awake for `linger` before it sleeps.
  explicit ThreadPool(int threads, std::chrono::microseconds linger = {});
  ~ThreadPool();

  [[nodiscard]] int size() const { return static_cast<int>(workers_.size()); }

  // Runs `task` on some thread, later. It must not throw.
  void post(std::function<void()> task);

  // Calls `body` for 0 to count - 1, handing the indices out in order, and returns when all are done. The caller takes
  // part, and idle threads join it up to `width` in all, so a busy pool only makes it slower. It must not throw.
  void parallel_for(int count, int width, const std::function<void(int)>& body);

 private:
  void linger_until(const auto& ready) const;
  void work();
  void stop();

  std::chrono::microseconds linger_;
  std::atomic<int> queued_ = 0;  // The size of tasks_, for those who linger.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace warpenc::runtime
