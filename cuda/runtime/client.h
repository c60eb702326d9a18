// An encoder as the shared threads see it: how urgent it is, whether it has failed, and what they still owe it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <utility>

#include "cuda/runtime/back_off.h"
#include "cuda/runtime/error.h"
#include "cuda/runtime/stage_clock.h"

namespace warpenc::runtime {

class Client {
 public:
  struct Traits {
    int macroblocks = 0;  // Of a picture.
    bool live = false;    // Its work goes before that of others.
    bool timed = false;
    bool serial = false;  // Its stages run one at a time, so that each is timed alone.
  };

  // Whatever another thread does for the client holds one of these, and nothing of the client's after it.
  class Errand {
   public:
    explicit Errand(Client& client) : client_(client) { ++client_.errands_; }
    Errand(const Errand& other) : Errand(other.client_) {}
    Errand& operator=(const Errand&) = delete;
    ~Errand() {
      const auto lock = lock_briefly(client_.mutex_);
      if (--client_.errands_ == 0) client_.idle_.notify_all();
    }

   private:
    Client& client_;
  };

  // `on_failure` is called on the thread that failed, and must not throw.
  Client(const Traits& traits, std::function<void()> on_failure)
      : traits_(traits), clock_(traits.timed), on_failure_(std::move(on_failure)) {}

  [[nodiscard]] const Traits& traits() const { return traits_; }
  StageClock& clock() { return clock_; }

  // Once it has stopped, by failing or closing, nothing more is started for it.
  [[nodiscard]] bool has_stopped() const { return stopped_; }

  // Keeps the exception that is being handled, if it is the first.
  void fail() noexcept {
    {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      stopped_ = true;
    }
    on_failure_();
  }

  // Runs what may fail it, unless it has stopped.
  void attempt(const auto& step) noexcept {
    try {
      if (!stopped_) step();
    } catch (...) {
      fail();
    }
  }

  // Throws if it has stopped.
  void throw_failure() {
    if (!stopped_) return;
    const std::lock_guard lock(mutex_);
    if (!failure_) throw DeviceError("the encoder was closed");
    std::rethrow_exception(failure_);
  }

  // Returns when the last errand has ended.
  void close() noexcept {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    idle_.wait(lock, [this] { return errands_ == 0; });
  }

 private:
  Traits traits_;
  StageClock clock_;
  std::function<void()> on_failure_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::exception_ptr failure_;
  std::atomic<bool> stopped_ = false;
  std::atomic<int> errands_ = 0;
};

}  // namespace warpenc::runtime
