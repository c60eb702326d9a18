// A function that can wait without holding a thread: a coroutine, which starts when its caller does `co_await` on it.
// The waiting itself is Monitor::until. Destroying a task that is waiting gives it up.
#pragma once

#include <atomic>
#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace warpenc {

template <class T>
struct TaskResult {
  void return_value(T result) { value = std::move(result); }
  T take() { return std::move(*value); }  // NOLINT(bugprone-unchecked-optional-access): it has returned.

  std::optional<T> value;
};

template <>
struct TaskResult<void> {
  void return_void() {}
  void take() {}
};

template <class T = void>
class [[nodiscard]] Task {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): the language's name.
  struct promise_type : TaskResult<T> {
    struct End : std::suspend_always {
      void await_suspend(std::coroutine_handle<promise_type> task) noexcept {
        if (task.promise().parted.exchange(true)) task.promise().caller.resume();
      }
    };

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    End final_suspend() noexcept { return {}; }
    void unhandled_exception() { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    // The task's end and the return of its first resumption race, and the later of the two goes on with the caller. A
    // plain jump back would use up the stack in a build that is not optimised.
    std::atomic<bool> parted = false;
    std::exception_ptr failure;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // For the outermost one, which must not throw.
  void start() { handle_.resume(); }

  [[nodiscard]] bool await_ready() const { return false; }
  bool await_suspend(std::coroutine_handle<> caller) {
    promise_type& promise = handle_.promise();
    promise.caller = caller;
    handle_.resume();
    return !promise.parted.exchange(true);
  }
  T await_resume() {
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
    return handle_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace warpenc
