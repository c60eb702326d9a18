#include "encoder/base/monitor.h"

#include <chrono>
#include <utility>

#include "cuda/runtime/back_off.h"

namespace warpenc {

bool Monitor::suspend(std::coroutine_handle<> task, Condition condition) {
  const auto lock = runtime::lock_briefly(mutex_);
  if (client_.has_stopped()) return true;
  if (condition()) return false;
  task_ = task;
  task_awaits_ = std::move(condition);
  return true;
}

void Monitor::wait(Condition condition) {
  // A live frame takes a few milliseconds at most, and several turns between the device and the host.
  constexpr std::chrono::milliseconds kLivePatience{4};
  auto lock = runtime::lock_briefly(mutex_);
  if (!client_.has_stopped() && !condition()) {
    caller_awaits_ = std::move(condition);
    caller_may_go_ = false;
    if (client_.traits().live) {
      lock.unlock();
      threads_.help_until(caller_may_go_, kLivePatience);
      lock.lock();
    }
    wake_.wait(lock, [this] { return caller_may_go_.load(); });
  }
  client_.throw_failure();
}

bool Monitor::holds_or_notify(Wish wish, Condition condition) {
  const auto lock = runtime::lock_briefly(mutex_);
  client_.throw_failure();
  const bool holds = condition();
  wishes_[wish] = holds ? nullptr : std::move(condition);
  return holds;
}

void Monitor::poke() noexcept {
  auto lock = runtime::lock_briefly(mutex_);
  const bool stopped = client_.has_stopped();
  const auto is_met = [stopped](Condition& condition) {
    if (!condition || !(stopped || condition())) return false;
    condition = nullptr;
    return true;
  };
  const bool resumes = !stopped && is_met(task_awaits_);
  const std::coroutine_handle<> task = task_;
  const bool wakes = is_met(caller_awaits_);
  if (wakes) caller_may_go_ = true;
  bool notifies = false;
  for (Condition& wish : wishes_) notifies |= is_met(wish);
  lock.unlock();

  if (wakes) wake_.notify_one();
  if (notifies) notify_();
  if (!resumes) return;
  client_.attempt([&] { threads_.post_urgent([errand = runtime::Client::Errand(client_), task] { task.resume(); }); });
}

void Monitor::forget_wish(Wish wish) {
  const auto lock = runtime::lock_briefly(mutex_);
  wishes_[wish] = nullptr;
}

}  // namespace warpenc
