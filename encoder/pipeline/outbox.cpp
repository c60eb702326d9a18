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

bool Outbox::may_pass(int64_t order, double estimated_bits) {
  const auto lock = runtime::lock_briefly(mutex_);
  bool doomed = has_refused();
  int64_t end = next_;
  for (Delivery& delivery : expected_) {
    end += std::ssize(delivery.terms);
    if (order < end) delivery.estimated_bits += estimated_bits;
    doomed |= delivery.estimated_bits > delivery.hopeless_bits;
    if (order < end) break;
  }
  return !doomed;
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

void Outbox::put(int64_t order, CodedPicture picture) {
  auto lock = runtime::lock_briefly(mutex_);
  finished_.emplace(order, std::move(picture));
  bool news = has_refused();
  while (release_next()) news = true;
  lock.unlock();
  if (news) monitor_.poke();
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
