#include "cuda/runtime/budget.h"

#include <algorithm>
#include <string>
#include <utility>

#include "cuda/runtime/error.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc::runtime {
namespace {

using namespace std::chrono_literals;

// Enough to fill an H100 with clips of any size. Beside a model, half of what it has left may be less.
constexpr uint64_t kDefaultBytes = 3'200'000'000;
// A stream that has just begun needs this long to build a backlog, if it is going to.
constexpr std::chrono::milliseconds kGrace = 50ms;
// With no frame from anyone for this long, the callers are taken to be waiting for each other.
constexpr std::chrono::seconds kPatience = 10s;

std::string megabytes(uint64_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

}  // namespace

Budget::Budget(std::shared_ptr<const std::atomic<uint64_t>> chosen, uint64_t free_bytes)
    : chosen_(std::move(chosen)), default_(std::min(kDefaultBytes, free_bytes / 2)), grown_(default_) {}

Budget::~Budget() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (watcher_.joinable()) watcher_.join();
}

void Budget::refuse(uint64_t bytes, const char* cause) const {
  throw OutOfMemory("the stream may need " + megabytes(bytes) + ", and the memory budget of " + megabytes(limit()) +
                    " " + cause);
}

void Budget::admit(Share& share) {
  reserved_ += share.bytes_;
  calm_since_ = Clock::now();
  share.state_ = Share::State::kAdmitted;
}

void Budget::admit_waiting() {
  for (; !waiting_.empty() && fits(*waiting_.front()); waiting_.pop_front()) {
    admit(*waiting_.front());
    waiting_.front()->wake_();
  }
}

void Budget::end_a_stall() {
  if (backlogs_ > 0 || Clock::now() < calm_since_.load() + kGrace) return;
  if (!is_chosen()) {
    grown_ = std::max(grown_ + grown_ / 4, reserved_ + waiting_.front()->bytes_);
  } else if (Clock::now() > std::max(calm_since_.load(), last_asked_.load()) + kPatience) {
    waiting_.front()->state_ = Share::State::kRefused;
    waiting_.front()->wake_();
    waiting_.pop_front();
  }
}

void Budget::watch() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (waiting_.empty()) {
      changed_.wait(lock);
      continue;
    }
    end_a_stall();
    admit_waiting();
    changed_.wait_for(lock, kGrace / 4);
  }
}

void Budget::Share::set_need(uint64_t bytes) {
  const std::lock_guard lock(budget_.mutex_);
  if (state_ == State::kAdmitted) {
    budget_.reserved_ += bytes - bytes_;
  } else if (!budget_.allows(bytes)) {
    budget_.refuse(bytes, "is smaller: raise it");
  }
  bytes_ = bytes;
  budget_.admit_waiting();
}

bool Budget::Share::ask() {
  if (state_ == State::kRefused) budget_.refuse(bytes_, "is taken by streams that get no frames: close some");
  if (state_ == State::kWaiting) return false;
  budget_.last_asked_ = Clock::now();
  if (state_ == State::kAdmitted) return true;

  const std::lock_guard lock(budget_.mutex_);
  if (live_ ? !budget_.is_chosen() || budget_.fits(*this) : budget_.waiting_.empty() && budget_.fits(*this)) {
    budget_.admit(*this);
    return true;
  }
  if (live_) budget_.refuse(bytes_, "is taken by open streams, which a live one cannot wait for: raise it");
  if (!budget_.watcher_.joinable()) budget_.watcher_ = start_thread([&budget = budget_] { budget.watch(); });
  budget_.waiting_.push_back(this);
  state_ = State::kWaiting;
  if (budget_.waiting_.size() == 1) budget_.changed_.notify_one();
  return false;
}

void Budget::Share::set_backlog(bool backlog) noexcept {
  if (backlog_.exchange(backlog) == backlog) return;
  budget_.calm_since_ = Clock::now();
  budget_.backlogs_ += backlog ? 1 : -1;
}

void Budget::Share::stop_waiting() noexcept {
  const std::lock_guard lock(budget_.mutex_);
  if (is_waiting()) std::erase(budget_.waiting_, this);
}

void Budget::Share::leave() noexcept {
  set_backlog(false);
  stop_waiting();
  const std::lock_guard lock(budget_.mutex_);
  if (state_ == State::kAdmitted) budget_.reserved_ -= bytes_;
  if (budget_.reserved_ <= budget_.default_ / 2) budget_.grown_ = budget_.default_;
  budget_.admit_waiting();
}

}  // namespace warpenc::runtime
