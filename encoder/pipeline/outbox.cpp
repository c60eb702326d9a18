#include "encoder/pipeline/outbox.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "cuda/runtime/back_off.h"

namespace warpenc {

Outbox::Outbox(const Config& config, Monitor& monitor) : monitor_(monitor) {
  if (config.watches_sizes()) gate_.emplace(config);
}

void Outbox::expect(Delivery delivery) {
  const auto lock = runtime::lock_briefly(mutex_);
  expected_.push_back(std::move(delivery));
}

void Outbox::announce(int64_t order, CodedPicture empty) {
  auto lock = runtime::lock_briefly(mutex_);
  if (!gate_) return;
  int64_t end = next_;
  const auto delivery =
      std::ranges::find_if(expected_, [&](const Delivery& each) { return order < (end += std::ssize(each.terms)); });
  delivery->estimated_bits += empty.estimated_bits;
  announced_.emplace(order, std::move(empty));
  release(lock);
}

bool Outbox::wants(int64_t order) {
  const auto lock = runtime::lock_briefly(mutex_);
  return !gate_ || announced_.contains(order);
}

// A large picture takes tens of milliseconds to write, and those that are sure to be dropped are not waited for.
void Outbox::give_up_doomed() {
  int64_t first = next_;
  for (const Delivery& delivery : expected_) {
    if (has_refused() || delivery.estimated_bits > delivery.hopeless_bits) break;
    first += std::ssize(delivery.terms);
  }
  for (auto next = announced_.lower_bound(first); next != announced_.end();)
    finished_.insert(announced_.extract(next++));
}

bool Outbox::release_next() {
  if (gate_ && (expected_.empty() || has_refused())) return false;
  const int64_t count = gate_ ? std::ssize(expected_.front().terms) : 1;
  if (std::distance(finished_.begin(), finished_.lower_bound(next_ + count)) < count) return false;
  std::vector<CodedPicture> pictures(count);
  for (CodedPicture& picture : pictures) picture = std::move(finished_.extract(next_++).mapped());
  if (gate_) {
    verdicts_.push_back(gate_->judge(expected_.front(), pictures));
    expected_.pop_front();
  }
  if (has_refused()) return true;
  if (gate_at_hold_) {
    std::ranges::move(pictures, std::back_inserter(held_));
  } else {
    std::ranges::move(pictures, std::back_inserter(ready_));
  }
  return true;
}

void Outbox::release(std::unique_lock<std::mutex>& lock) {
  bool news = has_refused();
  for (give_up_doomed(); release_next(); give_up_doomed()) news = true;
  lock.unlock();
  if (news) monitor_.poke();
}

void Outbox::put(int64_t order, CodedPicture picture) {
  auto lock = runtime::lock_briefly(mutex_);
  if (gate_ && announced_.erase(order) == 0) return;
  finished_.emplace(order, std::move(picture));
  release(lock);
}

int64_t Outbox::expected_pictures() const {
  int64_t count = 0;
  for (const Delivery& delivery : expected_) count += std::ssize(delivery.terms);
  return count;
}

bool Outbox::has_verdict() {
  const auto lock = runtime::lock_briefly(mutex_);
  return !verdicts_.empty() && (verdicts_.front().accepted || std::ssize(finished_) == expected_pictures());
}

Verdict Outbox::verdict() {
  const auto lock = runtime::lock_briefly(mutex_);
  if (!verdicts_.front().accepted) {
    next_ += expected_pictures();
    finished_.clear();
    expected_.clear();
  }
  Verdict oldest = std::move(verdicts_.front());
  verdicts_.pop_front();
  return oldest;
}

void Outbox::hold() {
  const auto lock = runtime::lock_briefly(mutex_);
  gate_at_hold_.emplace(*gate_);
}

void Outbox::drop_held() {
  const auto lock = runtime::lock_briefly(mutex_);
  held_.clear();
  gate_.emplace(*gate_at_hold_);
}

void Outbox::release_held() {
  auto lock = runtime::lock_briefly(mutex_);
  std::ranges::move(held_, std::back_inserter(ready_));
  lock.unlock();
  monitor_.poke();
}

bool Outbox::has_picture() {
  const auto lock = runtime::lock_briefly(mutex_);
  return !ready_.empty();
}

std::optional<CodedPicture> Outbox::receive() {
  const auto lock = runtime::lock_briefly(mutex_);
  if (ready_.empty()) return std::nullopt;
  std::optional<CodedPicture> picture = std::move(ready_.front());
  ready_.pop_front();
  return picture;
}

}  // namespace warpenc
