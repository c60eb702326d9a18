#include "cuda/runtime/wave.h"

#include <algorithm>
#include <utility>

namespace warpenc::runtime {

void Wave::add(std::unique_ptr<Work> work) {
  try {
    members_.emplace_back().work = std::move(work);
  } catch (const std::bad_alloc&) {
    work->client().fail();
  }
}

// Sets only guide the order of launches, so it does no harm if two kernels share a bit.
Wave::Kernels Wave::set_of(const EntryPoints* kernel) {
  const auto place = static_cast<size_t>(std::ranges::find(kernels_, kernel) - kernels_.begin());
  if (place == kernels_.size()) kernels_.push_back(kernel);
  return Kernels{1} << place % 64;
}

void Wave::look_ahead() {
  kernels_.clear();
  outlooks_.clear();
  for (Member& member : members_) {
    const std::vector<Work::Step>& steps = member.work->steps();
    member.outlook = outlooks_.size();
    outlooks_.resize(outlooks_.size() + steps.size());
    Kernels later = 0;
    for (size_t i = steps.size(); i-- > 0;) {
      outlooks_[member.outlook + i] = {set_of(steps[i].kernel), later};
      later |= outlooks_[member.outlook + i].now;
    }
  }
}

// Whose next step is launched next. A kernel that others will reach later waits for them, if any other can go. Among
// equals, the member with the longest way goes first.
const Wave::Member* Wave::leader() const {
  Kernels awaited = 0;
  for (const Member& member : members_) {
    if (member.steps_left() == 0) continue;
    const Outlook& outlook = outlooks_[member.outlook + member.next];
    awaited |= outlook.later & ~outlook.now;
  }
  const auto claim = [&](const Member& member) {
    const bool can_go = member.steps_left() > 0 && (outlooks_[member.outlook + member.next].now & awaited) == 0;
    return std::pair(can_go, member.steps_left());
  };
  const Member& best = *std::ranges::max_element(members_, {}, claim);
  return best.steps_left() > 0 ? &best : nullptr;
}

void Wave::queue(const EntryPoints* kernel) {
  Mark mark;
  jobs_.clear();
  for (Member& member : members_) {
    const std::vector<Work::Step>& steps = member.work->steps();
    while (member.steps_left() > 0 && steps[member.next].kernel == kernel) {
      const Work::Step& step = steps[member.next++];
      if (kernel != nullptr) {
        const std::byte* jobs = member.work->jobs_of(step);
        jobs_.insert(jobs_.end(), jobs, jobs + step.count * kernel->job_bytes);
        break;
      }
      mark.steps.emplace_back(&member, &step);
    }
  }
  if (kernel != nullptr) return stream_->run(*kernel, jobs_.data(), static_cast<int>(jobs_.size() / kernel->job_bytes));
  mark.event = stream_->record(Waiting::kSpins);
  marks_.push_back(std::move(mark));
}

void Wave::start(Backend& backend, int track, const Resource& resource) noexcept {
  if (members_.empty()) return;
  try {
    stream_ = backend.track(track, {members_[0].work->client().clock(), resource});
    look_ahead();
    while (const Member* member = leader()) {
      queue(member->work->steps()[member->next].kernel);
    }
  } catch (...) {
    abandon();
  }
}

bool Wave::has_news() noexcept {
  try {
    return !marks_.empty() && marks_.front().event->is_done();
  } catch (...) {
    abandon();
    return false;
  }
}

void Wave::report() noexcept {
  try {
    stream_->report_times();
    for (const auto& [member, step] : marks_.front().steps) {
      member->work->report(*step);
      // The stream reports to the first one's clock.
      if (step == &member->work->steps().back() && member != members_.data()) member->work.reset();
    }
    marks_.pop_front();
    if (marks_.empty()) end();
  } catch (...) {
    abandon();
  }
}

void Wave::abandon() noexcept {
  if (stream_) stream_->drain();
  for (const Member& member : members_) {
    if (member.work) member.work->client().fail();
  }
  end();
}

void Wave::end() noexcept {
  marks_.clear();
  stream_.reset();
  members_.clear();
}

}  // namespace warpenc::runtime
