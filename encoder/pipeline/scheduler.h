// Runs a stream's lookahead and rate control, and so decides what is coded when. It has no thread of its own: it is a
// task that runs on one of the shared threads whenever it has something to do.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "encoder/lookahead/frame_types.h"
#include "encoder/pipeline/group_coder.h"

namespace warpenc {

class Scheduler {
 public:
  // `on_end` is called once the last picture of an ended stream is in the outbox.
  Scheduler(const Config& config, const Layout& layout, runtime::Queue& lookahead, Monitor& monitor,
            PictureCoder& coder, Outbox& outbox, std::function<void()> on_end);

  // The most frames that it keeps while it waits for more.
  static int capacity(const Config& config);

  // For the caller's thread.
  void add(std::vector<SourcePtr> frames);
  void end();
  // Once it has ended. See PassWriter::commit.
  std::string finish() { return groups_.finish(); }

  // These are conditions for the monitor. A stream has caught up when it can do nothing without more frames.
  [[nodiscard]] bool has_caught_up() const;
  [[nodiscard]] bool has_ended() const { return ended_; }

 private:
  void plan(Group group);
  Task<> pass_on_groups(bool ended);
  Task<> advance(bool ended);
  SourcePtr next_arrival();
  Task<> run();

  const Config& config_;
  Layout layout_;
  runtime::Queue& lookahead_;
  Monitor& monitor_;
  PictureCoder& coder_;
  std::function<void()> on_end_;
  Analyser analyser_;
  FrameTypes frame_types_;
  QpPlanner qp_planner_;
  Prefilter prefilter_;
  GroupCoder groups_;

  std::mutex mutex_;
  std::deque<SourcePtr> arrivals_;
  std::atomic<int64_t> arrived_ = 0;
  std::atomic<int64_t> awaited_ = 0;  // How many frames must have arrived for the next step.
  std::atomic<bool> flushed_ = false;
  std::atomic<bool> ended_ = false;
  Task<> task_;
};

}  // namespace warpenc
