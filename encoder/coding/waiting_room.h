// Where a stream's pictures wait for their references, and for the memory that Capacity allows them.
#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "cuda/runtime/back_off.h"
#include "encoder/base/monitor.h"
#include "encoder/coding/capacity.h"
#include "encoder/lookahead/prefilter.h"

namespace warpenc {

// `Picture` is ChainedCoder's. Any thread may use it.
template <class Picture>
class WaitingRoom {
 public:
  using Pictures = std::list<std::shared_ptr<Picture>>;

  WaitingRoom(const Config& config, const Capacity& capacity, Monitor& monitor)
      : capacity_(capacity), filter_planes_(2 * Prefilter::reach(config)), references_(monitor) {}

  // A condition for the monitor.
  [[nodiscard]] bool has_room_to_filter() const { return references_.count() + filter_planes_ <= capacity_.references; }

  bool is_ready(const Picture& picture) {
    const auto lock = runtime::lock_briefly(mutex_);
    return has_references(picture);
  }

  // A group is in the lookahead, and will be added.
  void expect() { ++expected_; }

  // Both return the pictures that may start now.
  Pictures add(Pictures& group) {
    const auto lock = runtime::lock_briefly(mutex_);
    --expected_;
    waiting_.splice(waiting_.end(), group);
    return let_out();
  }
  Pictures retire(std::shared_ptr<Picture>& done) {
    const auto lock = runtime::lock_briefly(mutex_);
    if (done->own) done->own->ready = true;
    in_work_ -= done->plan.depth > 0;
    done = nullptr;  // Before others take memory.
    return let_out();
  }

 private:
  static bool has_references(const Picture& picture) {
    return std::ranges::all_of(picture.references, [](const auto& entry) { return entry.second->ready; });
  }

  // Room is kept for the references that the oldest group still lacks, or later groups could stall it.
  [[nodiscard]] bool has_memory_for(const Picture& picture) const {
    if (picture.plan.depth == 0) return true;
    if (in_work_ == capacity_.in_work) return false;
    if (!picture.own) return true;
    const SourceFrame& oldest = waiting_.front()->group.anchor();
    const bool is_oldest = &picture.group.anchor() == &oldest;
    if (is_oldest && in_work_ == 0) return true;
    const auto is_lacking = [&](const auto& other) { return other->own && &other->group.anchor() == &oldest; };
    const auto lacking = is_oldest ? 0 : std::ranges::count_if(waiting_, is_lacking);
    return references_.count() + lacking + (expected_ > 0 ? filter_planes_ : 0) < capacity_.references;
  }

  Pictures let_out() {
    Pictures ready;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto place = next++;
      Picture& picture = **place;
      if (!has_references(picture) || !has_memory_for(picture)) continue;
      in_work_ += picture.plan.depth > 0;
      if (picture.own) picture.own->alive = references_.add();
      ready.splice(ready.end(), waiting_, place);
    }
    return ready;
  }

  const Capacity& capacity_;
  int filter_planes_;
  Tally references_;
  std::atomic<int> expected_ = 0;
  std::mutex mutex_;
  Pictures waiting_;  // The oldest group first.
  int in_work_ = 0;   // B-frames.
};

}  // namespace warpenc
