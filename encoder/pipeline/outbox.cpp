#include "encoder/pipeline/outbox.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "encoder/base/pool.h"

namespace warpenc {

Outbox::Outbox(const Config& config) {
  if (config.watches_sizes()) gate_.emplace(config);
}

void Outbox::wait_until(std::unique_lock<std::mutex>& lock, const auto& holds) {
  changed_.wait(lock, [&] { return closed_ || holds(); });
  if (closed_) throw Stopped();
}

void Outbox::expect(Delivery delivery) {
  const std::lock_guard lock(mutex_);
  expected_.push_back(std::move(delivery));
}

bool Outbox::may_pass(int64_t order, double estimated_bits) {
  const std::lock_guard lock(mutex_);
  int64_t end = next_;
  for (Delivery& delivery : expected_) {
    end += std::ssize(delivery.terms);
    if (order >= end) continue;
    delivery.estimated_bits += estimated_bits;
    doomed_ |= delivery.estimated_bits > delivery.hopeless_bits;
    break;
  }
  return !doomed_;
}

bool Outbox::release_next() {
  if (gate_ && (expected_.empty() || (!verdicts_.empty() && !verdicts_.back().accepted))) return false;
  const int64_t count = gate_ ? std::ssize(expected_.front().terms) : 1;
  if (std::distance(finished_.begin(), finished_.lower_bound(next_ + count)) < count) return false;
  std::vector<CodedPicture> pictures(count);
  for (CodedPicture& picture : pictures) picture = std::move(finished_.extract(next_++).mapped());
  if (gate_) {
    verdicts_.push_back(gate_->judge(expected_.front(), pictures));
    expected_.pop_front();
    doomed_ |= !verdicts_.back().accepted;
  }
  if (gate_ && !verdicts_.back().accepted) return true;
  if (gate_at_hold_) {
    std::ranges::move(pictures, std::back_inserter(held_));
  } else {
    std::ranges::move(pictures, std::back_inserter(ready_));
  }
  return true;
}

void Outbox::put(int64_t order, CodedPicture picture) {
  std::unique_lock lock(mutex_);
  finished_.emplace(order, std::move(picture));
  bool news = !verdicts_.empty() && !verdicts_.front().accepted;
  while (release_next()) news = true;
  lock.unlock();  // Or the receiver would wake only to sleep again on the mutex.
  if (news) changed_.notify_all();
}

Verdict Outbox::verdict() {
  std::unique_lock lock(mutex_);
  wait_until(lock, [this] { return !verdicts_.empty(); });
  if (!verdicts_.front().accepted) {
    int64_t later = 0;
    for (const Delivery& delivery : expected_) later += std::ssize(delivery.terms);
    wait_until(lock, [&] { return std::ssize(finished_) == later; });
    next_ += later;
    finished_.clear();
    expected_.clear();
    doomed_ = false;
  }
  Verdict oldest = std::move(verdicts_.front());
  verdicts_.pop_front();
  return oldest;
}

void Outbox::hold() {
  const std::lock_guard lock(mutex_);
  gate_at_hold_.emplace(*gate_);
}

void Outbox::drop_held() {
  const std::lock_guard lock(mutex_);
  held_.clear();
  gate_.emplace(*gate_at_hold_);
}

void Outbox::release_held() {
  const std::lock_guard lock(mutex_);
  std::ranges::move(held_, std::back_inserter(ready_));
  changed_.notify_all();
}

std::optional<CodedPicture> Outbox::receive(bool wait) {
  std::unique_lock lock(mutex_);
  wait_until(lock, [&] { return !wait || !ready_.empty(); });
  if (ready_.empty()) return std::nullopt;
  std::optional<CodedPicture> picture = std::move(ready_.front());
  ready_.pop_front();
  return picture;
}

void Outbox::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace warpenc
