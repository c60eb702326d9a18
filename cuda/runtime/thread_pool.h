// Host threads that sleep until there is work.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace warpenc::runtime {

// The cores that this process may use: its affinity mask, cut to its cgroup's CPU quota.
int usable_cores();

// Throws OutOfMemory where the process may have no more threads.
std::thread start_thread(std::function<void()> body);

class ThreadPool {
 public:
  // 0 threads means usable_cores(). A thread that runs out of work stays awake for `linger` before it sleeps.
  explicit ThreadPool(int threads, std::chrono::microseconds linger = {});
  ~ThreadPool();

  [[nodiscard]] int size() const { return size_; }

  // The share of its threads that had work, over about the last 20 ms.
  [[nodiscard]] double load();

  // Runs `task` on some thread, later. It must not throw.
  void post(std::function<void()> task);
  // The same for one that is short, and that a GPU or a live stream waits for. It goes before all others.
  void post_urgent(std::function<void()> task);

  // The caller runs urgent tasks until `done`, or for at most `patience`. That spares waking a thread for each, and the
  // caller at the end. It takes a core, so only one thread helps at a time, and others return at once. Where such
  // waits are rare, half of the pool stands by meanwhile, for a parallel_for among those tasks.
  void help_until(const std::atomic<bool>& done, std::chrono::microseconds patience);

  // Calls `body` for 0 to count - 1, handing the indices out in order, and returns when all are done. The caller takes
  // part, and idle threads join it up to `width` in all, so a busy pool only makes it slower. It must not throw.
  void parallel_for(int count, int width, const std::function<void(int)>& body);

 private:
  void linger_until(const auto& ready) const;
  void note_load();
  std::function<void()> next_task();
  void wake_one(std::unique_lock<std::mutex>& lock);
  bool stays_awake(std::unique_lock<std::mutex>& lock, bool& has_worked);
  void work();
  void stop();

  int size_;
  std::chrono::microseconds linger_;
  std::atomic<int> queued_ = 0;  // The sizes of the two queues, for those who poll.
  std::atomic<int> urgent_ = 0;
  std::atomic<bool> helped_ = false;
  bool helper_is_free_ = false;
  std::atomic<bool> standing_by_ = false;
  std::chrono::steady_clock::time_point last_help_;
  int awake_ = 0;  // Threads that poll for a task.
  int sleeping_ = 0;
  int waking_ = 0;  // Of those, the ones that wake_one has called.
  double load_ = 0;
  std::chrono::steady_clock::time_point load_time_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::deque<std::function<void()>> urgent_tasks_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

// A pool that lasts only while it has users, so that a process which has closed its encoders can fork or unload the
// library.
class SharedThreads {
 public:
  // A new pool has as many threads as there are cores, up to `most`.
  std::shared_ptr<ThreadPool> get(int most = INT_MAX, std::chrono::microseconds linger = {}) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<ThreadPool> threads = shared_.lock();
    if (!threads) shared_ = threads = std::make_shared<ThreadPool>(std::min(usable_cores(), most), linger);
    return threads;
  }

 private:
  std::mutex mutex_;
  std::weak_ptr<ThreadPool> shared_;
};

}  // namespace warpenc::runtime
