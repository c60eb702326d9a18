// Keeps a device's memory within a budget, by making streams wait for their turn before their first frame.
//
// A stream that has begun keeps frames until its caller sends more, so it cannot be made to wait for others. Its share
// is therefore the most that it can take. Waiting helps only while the device has a backlog: some stream is flushed and
// not done, or holds its caller back. Without one, all streams wait for their callers, who may be waiting for this one.
// Then the default budget grows, and one that the user chose ends in an error.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

namespace warpenc::runtime {

class Budget {
 public:
  class Share {
   public:
    // `wake` is called when it stops waiting, on any thread. A live stream never waits.
    Share(Budget& budget, bool live, std::function<void()> wake)
        : budget_(budget), live_(live), wake_(std::move(wake)) {}
    ~Share() { leave(); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    // Throws OutOfMemory if the budget is too small even for this stream alone.
    void set_need(uint64_t bytes);
    // Before each frame. Returns whether the stream may go on. Throws OutOfMemory if its turn cannot come.
    bool ask();
    [[nodiscard]] bool is_waiting() const { return state_ == State::kWaiting; }
    // This takes no lock.
    void set_backlog(bool backlog) noexcept;
    // After it, `wake` is not called.
    void stop_waiting() noexcept;

   private:
    friend class Budget;
    enum class State { kNew, kWaiting, kAdmitted, kRefused };

    void leave() noexcept;

    Budget& budget_;
    bool live_;
    std::function<void()> wake_;
    uint64_t bytes_ = 0;
    std::atomic<State> state_ = State::kNew;
    std::atomic<bool> backlog_ = false;
  };

  // `chosen` is 0 for the default.
  Budget(std::shared_ptr<const std::atomic<uint64_t>> chosen, uint64_t free_bytes);
  ~Budget();

  // Whether a stream of that size could run alone.
  [[nodiscard]] bool allows(uint64_t bytes) const { return !is_chosen() || bytes <= limit(); }

  // What memory in use and memory that is kept for later should stay within.
  [[nodiscard]] uint64_t ceiling() const { return std::max(limit(), reserved_.load()); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_chosen() const { return *chosen_ > 0; }
  [[nodiscard]] uint64_t limit() const { return is_chosen() ? chosen_->load() : grown_.load(); }
  [[nodiscard]] bool fits(const Share& share) const { return reserved_ == 0 || reserved_ + share.bytes_ <= limit(); }
  void admit(Share& share);
  void admit_waiting();
  void end_a_stall();
  void watch();
  [[noreturn]] void refuse(uint64_t bytes, const char* cause) const;

  std::shared_ptr<const std::atomic<uint64_t>> chosen_;
  uint64_t default_;
  std::atomic<uint64_t> grown_;  // The default, or more.
  std::atomic<uint64_t> reserved_ = 0;
  std::atomic<int> backlogs_ = 0;
  std::atomic<Clock::time_point> calm_since_{};  // When a stream last began, or a backlog ended.
  std::atomic<Clock::time_point> last_asked_{};

  std::mutex mutex_;
  std::list<Share*> waiting_;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::thread watcher_;  // Once a stream has had to wait.
};

}  // namespace warpenc::runtime
