// Where an encoder's scheduler and its caller wait. Each leaves a condition here, and whoever changes what a condition
// reads calls poke(). Conditions run on any thread, under the monitor's lock, so poke() must be called with no lock
// that they take.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <coroutine>
#include <functional>
#include <memory>
#include <mutex>

#include "cuda/runtime/client.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc {

class Monitor {
 public:
  using Condition = std::function<bool()>;
  enum Wish { kToSend, kToReceive };

  // With `notify`, the caller's wishes are granted by a call of that.
  Monitor(runtime::Client& client, runtime::ThreadPool& threads, std::function<void()> notify)
      : client_(client), threads_(threads), notify_(std::move(notify)) {}

  // `co_await` on this goes on, on one of the pool's threads, once the condition holds. After a failure it never does.
  template <class Holds>
  auto until(Holds holds) {
    struct Awaiter : std::suspend_always {
      Awaiter(Monitor& owner, Holds condition) : monitor(owner), holds(condition) {}
      bool await_suspend(std::coroutine_handle<> task) { return monitor.suspend(task, std::ref(holds)); }

      Monitor& monitor;
      Holds holds;
    };
    return Awaiter(*this, holds);
  }

  // For the caller. Both throw the encoder's failure. The second only says whether the condition holds, and if not
  // arranges for `notify` to be called when it does.
  void wait(Condition condition);
  bool holds_or_notify(Wish wish, Condition condition);

  void forget_wish(Wish wish);

  void poke() noexcept;

 private:
  bool suspend(std::coroutine_handle<> task, Condition condition);

  runtime::Client& client_;
  runtime::ThreadPool& threads_;
  std::function<void()> notify_;
  std::mutex mutex_;
  std::coroutine_handle<> task_;
  Condition task_awaits_;
  Condition caller_awaits_;
  std::atomic<bool> caller_may_go_ = false;
  std::condition_variable wake_;
  std::array<Condition, 2> wishes_;
};

// Counts things that are in flight, for a condition to read.
class Tally {
 public:
  using Token = std::shared_ptr<void>;

  explicit Tally(Monitor& monitor) : monitor_(monitor) {}

  // It counts until its last copy is gone.
  Token add() {
    ++count_;
    return {this, [](Tally* tally) {
              --tally->count_;
              tally->monitor_.poke();
            }};
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  Monitor& monitor_;
  std::atomic<int> count_ = 0;
};

}  // namespace warpenc
