#include "cuda/runtime/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "cuda/runtime/back_off.h"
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

std::thread start_thread(std::function<void()> body) try {
  return std::thread(std::move(body));
} catch (const std::system_error& error) {
  throw OutOfMemory(std::string("no more threads could be started (") + error.what() +
                    "): lower the \"threads\" setting");
}

void ThreadPool::linger_until(const auto& ready) const {
  if (linger_.count() == 0) return;
  const auto end = std::chrono::steady_clock::now() + linger_;
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

ThreadPool::ThreadPool(int threads, std::chrono::microseconds linger)
    : size_(threads > 0 ? threads : usable_cores()), linger_(linger) {
  try {
    for (int i = 0; i < size_; ++i) workers_.emplace_back([this] { work(); });
  } catch (const std::system_error& error) {
    stop();
    throw OutOfMemory("only " + std::to_string(workers_.size()) + " of " + std::to_string(size_) +
                      " threads could be started (" + error.what() + "): lower the \"threads\" setting");
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const auto lock = lock_briefly(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

// With the mutex held, before a thread falls asleep or has woken.
void ThreadPool::note_load() {
  constexpr std::chrono::duration<double> kMemory = std::chrono::milliseconds(20);
  const auto now = std::chrono::steady_clock::now();
  const double weight = std::min((now - std::exchange(load_time_, now)) / kMemory, 1.0);
  load_ += weight * (1 - static_cast<double>(sleeping_ + awake_) / size_ - load_);
}

double ThreadPool::load() {
  const auto lock = lock_briefly(mutex_);
  note_load();
  return load_;
}

void ThreadPool::post(std::function<void()> task) {
  auto lock = lock_briefly(mutex_);
  tasks_.push_back(std::move(task));
  ++queued_;
  wake_one(lock);
}

void ThreadPool::post_urgent(std::function<void()> task) {
  auto lock = lock_briefly(mutex_);
  urgent_tasks_.push_back(std::move(task));
  if (++urgent_ > 1 || !helper_is_free_) wake_one(lock);
}

// A wake-up takes the waker many microseconds, and the engine's thread posts tasks by the dozen. So only a few are
// under way at once, and each thread that has woken wakes the next.
void ThreadPool::wake_one(std::unique_lock<std::mutex>& lock) {
  constexpr int kMostWaking = 2;
  const bool wakes = waking_ < std::min({kMostWaking, sleeping_, queued_ + urgent_ - awake_});
  waking_ += wakes;
  lock.unlock();
  if (wakes) wake_.notify_one();
}

void ThreadPool::help_until(const std::atomic<bool>& done, std::chrono::microseconds patience) {
  if (helped_.exchange(true)) return;
  const auto start = std::chrono::steady_clock::now();
  const auto is_over = [&] { return done || std::chrono::steady_clock::now() > start + patience; };
  // A busy pool is awake anyway, and has no cores to spare.
  standing_by_ = start > last_help_ + patience;
  bool must_wake = standing_by_;
  auto lock = lock_briefly(mutex_);
  while (!is_over()) {
    helper_is_free_ = true;
    lock.unlock();
    if (urgent_ == 0 && std::exchange(must_wake, false)) wake_.notify_all();
    while (urgent_ == 0 && !is_over()) std::this_thread::yield();
    lock.lock();
    helper_is_free_ = false;
    if (urgent_tasks_.empty()) continue;
    std::function<void()> task = next_task();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
  standing_by_ = false;
  last_help_ = std::chrono::steady_clock::now();
  helped_ = false;
}

// With the mutex held, and some task queued.
std::function<void()> ThreadPool::next_task() {
  const bool urgent = !urgent_tasks_.empty();
  std::deque<std::function<void()>>& queue = urgent ? urgent_tasks_ : tasks_;
  std::function<void()> task = std::move(queue.front());
  queue.pop_front();
  --(urgent ? urgent_ : queued_);
  return task;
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
  int to_wake = 0;
  if (helpers > 0) {
    const auto lock = lock_briefly(mutex_);
    try {
      for (int i = 0; i < helpers; ++i, ++queued_) tasks_.emplace_front(take_part);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): fewer help. Leaving would strand those queued.
    }
    to_wake = std::min(helpers, queued_ - awake_);
  }
  if (2 * to_wake > size()) {
    wake_.notify_all();  // One system call costs less than a few threads woken for nothing.
  } else {
    for (int i = 0; i < to_wake; ++i) wake_.notify_one();
  }
  take_part();
  linger_until([&] { return progress->done == count; });
  while (standing_by_ && progress->done < count) std::this_thread::yield();
  for (int done = progress->done; done < count; done = progress->done) progress->done.wait(done);
}

// Polls for tasks for a while, if there is cause to, and returns whether it did.
bool ThreadPool::stays_awake(std::unique_lock<std::mutex>& lock, bool& has_worked) {
  const bool lingers = std::exchange(has_worked, false) && linger_.count() > 0;
  const bool stands_by = standing_by_ && 2 * (awake_ + 1) <= size();
  if (!lingers && !stands_by) return false;
  ++awake_;
  lock.unlock();
  linger_until([this] { return queued_ + urgent_ > 0; });
  while (standing_by_ && queued_ + urgent_ == 0) std::this_thread::yield();
  lock = lock_briefly(mutex_);
  --awake_;
  return true;
}

void ThreadPool::work() {
  for (bool has_worked = false;; has_worked = true) {
    std::function<void()> task;
    {
      auto lock = lock_briefly(mutex_);
      while (queued_ + urgent_ == 0) {
        if (stopping_) return;
        if (stays_awake(lock, has_worked)) continue;
        note_load();
        ++sleeping_;
        wake_.wait(lock);
        note_load();
        --sleeping_;
        waking_ = std::max(waking_ - 1, 0);
      }
      task = next_task();
      wake_one(lock);
    }
    std::exchange(task, nullptr)();
  }
}

}  // namespace warpenc::runtime
