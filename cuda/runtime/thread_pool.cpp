#include "cuda/runtime/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>

#include "cuda/runtime/error.h"

namespace warpenc::runtime {

int usable_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  int64_t quota = 0;
  int64_t period = 0;
  // No quota reads as "max" in cgroup v2 and as -1 in v1.
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) cores = static_cast<int>(std::min<int64_t>(cores, (quota + period - 1) / period));
  return std::max(cores, 1);
}

void ThreadPool::linger_until(const auto& ready) const {
  if (linger_.count() == 0) return;
  const auto end = std::chrono::steady_clock::now() + linger_;
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

ThreadPool::ThreadPool(int threads, std::chrono::microseconds linger) : linger_(linger) {
  const int count = threads > 0 ? threads : usable_cores();
  try {
    for (int i = 0; i < count; ++i) workers_.emplace_back([this] { work(); });
  } catch (const std::system_error& error) {
    stop();
    throw OutOfMemory("only " + std::to_string(workers_.size()) + " of " + std::to_string(count) +
                      " threads could be started (" + error.what() + "): lower the \"threads\" setting");
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    ++queued_;
  }
  wake_.notify_one();
}

void ThreadPool::parallel_for(int count, int width, const std::function<void(int)>& body) {
  struct Progress {
    std::atomic<int> next = 0;
    std::atomic<int> done = 0;
  };
  // A helper may start after the loop has ended. It then finds no index left, and never touches `body`.
  const auto progress = std::make_shared<Progress>();
  const auto take_part = [progress, count, &body] {
    for (int index = progress->next++; index < count; index = progress->next++) {
      body(index);
      if (++progress->done == count) progress->done.notify_one();
    }
  };
  const int helpers = std::min({count, width, size()}) - 1;
  if (helpers > 0) {
    const std::lock_guard lock(mutex_);
    try {
      for (int i = 0; i < helpers; ++i, ++queued_) tasks_.emplace_front(take_part);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): fewer help. Leaving would strand those queued.
    }
  }
  if (2 * helpers > size()) {
    wake_.notify_all();  // One system call costs less than a few threads woken for nothing.
  } else {
    for (int i = 0; i < helpers; ++i) wake_.notify_one();
  }
  take_part();
  linger_until([&] { return progress->done == count; });
  for (int done = progress->done; done < count; done = progress->done) progress->done.wait(done);
}

void ThreadPool::work() {
  for (;;) {
    std::function<void()> task;
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      task = std::move(tasks_.front());
      tasks_.pop_front();
      --queued_;
    }
    task();
    linger_until([this] { return queued_ > 0; });
  }
}

}  // namespace warpenc::runtime
