#include "encoder/pipeline/scheduler.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "encoder/lookahead/fade.h"

namespace warpenc {
namespace {

// Whether groups wait for the next span of frames, so that rate control works on them while that is analysed.
bool defers_groups(const Config& config) { return config.watches_sizes() && !config.zero_latency; }

}  // namespace

Scheduler::Scheduler(const Config& config, const Layout& layout, runtime::Queue& lookahead, Monitor& monitor,
                     PictureCoder& coder, Outbox& outbox, std::function<void()> on_end)
    : config_(config),
      layout_(layout),
      lookahead_(lookahead),
      monitor_(monitor),
      coder_(coder),
      on_end_(std::move(on_end)),
      analyser_(lookahead, monitor, layout, config.efforts.coarse_rounds),
      frame_types_(config, analyser_),
      qp_planner_(config, lookahead, monitor, layout),
      prefilter_(config, lookahead, analyser_, layout),
      groups_(config, {monitor, lookahead, qp_planner_, prefilter_, coder, outbox}),
      task_(run()) {
  task_.start();
}

int Scheduler::capacity(const Config& config) {
  return FrameTypes::capacity(config) + QpPlanner::capacity(config) + GroupCoder::capacity(config) +
         (defers_groups(config) ? config.bframes + 1 : 0);
}

void Scheduler::add(std::vector<SourcePtr> frames) {
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(frames, std::back_inserter(arrivals_));
  }
  arrived_ += std::ssize(frames);
  if (arrived_ >= awaited_) monitor_.poke();
}

void Scheduler::end() {
  flushed_ = true;
  monitor_.poke();
}

bool Scheduler::has_caught_up() const {
  return (flushed_ ? ended_.load() : arrived_ < awaited_) && coder_.all_written();
}

void Scheduler::plan(Group group) {
  if (group.may_fade) measure_fade(lookahead_, layout_, group.anchor(), group.at(0));
  // From here on, only frames near an anchor are searched.
  const int near = std::max(Prefilter::reach(config_), FrameTypes::hindsight());
  group.drop_pyramids(near + 1, group.length() - near, lookahead_);
  group.usual_qp_q8 = groups_.usual_qp_q8(group);
  qp_planner_.add(std::move(group));
}

Task<> Scheduler::pass_on_groups(bool ended) {
  while (std::optional<Group> group = qp_planner_.next(ended)) {
    Task<> adding = groups_.add(std::move(*group));
    co_await adding;
  }
}

// Queues all that the frames so far make ready.
Task<> Scheduler::advance(bool ended) {
  while (frame_types_.can_begin(ended)) {
    frame_types_.begin();
    co_await pass_on_groups(false);
    if (!ended) co_await groups_.advance(false);  // Rate control does best with the whole ending before it.
    std::vector<Group> groups = co_await frame_types_.end();
    for (Group& group : groups) plan(std::move(group));
  }
  if (ended || !defers_groups(config_) || !frame_types_.wants_costs()) {
    co_await pass_on_groups(ended);
    co_await groups_.advance(ended);
  }
  lookahead_.submit();
}

SourcePtr Scheduler::next_arrival() {
  const std::lock_guard lock(mutex_);
  SourcePtr frame = std::move(arrivals_.front());
  arrivals_.pop_front();
  return frame;
}

// It takes just the frames that the next span needs, however many have arrived, so that timing changes nothing.
Task<> Scheduler::run() {
  try {
    for (int64_t taken = 0;;) {
      const int64_t wanted = awaited_ = taken + frame_types_.missing(false);
      monitor_.poke();
      co_await monitor_.until([this] { return flushed_ || arrived_ >= awaited_; });
      for (; taken < std::min(wanted, arrived_.load()); ++taken) frame_types_.add(next_arrival());
      co_await advance(taken < wanted);
      if (taken < wanted) break;
    }
    co_await monitor_.until([this] { return coder_.all_written(); });
    on_end_();
    ended_ = true;
    monitor_.poke();
  } catch (...) {
    lookahead_.device().client().fail();
  }
}

}  // namespace warpenc
