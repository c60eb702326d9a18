// Has the pictures of a stream's groups coded on the device.
#pragma once

#include <any>
#include <functional>

#include "cuda/runtime/queue.h"
#include "cuda/runtime/thread_pool.h"
#include "encoder/coding/capacity.h"
#include "encoder/coding/picture_task.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

struct CoderParts {
  const Config& config;
  runtime::Queue& lookahead;
  Monitor& monitor;
  runtime::ThreadPool& threads;  // Those that write the pictures.
  Layout layout;
  const Capacity& capacity;
  // Takes each picture once its records are on the host, in any order, on the engine's threads.
  std::function<void(PictureTask)> hand_over;
};

// chained_coder.h implements it, once for both codecs.
class PictureCoder {
 public:
  using Checkpoint = std::any;

  virtual ~PictureCoder() = default;

  // The most that it takes on the device for a stream of so many frames, where `kept_groups` may be coded again.
  [[nodiscard]] virtual uint64_t bytes(int64_t frames, int kept_groups) const = 0;

  // These are conditions for the monitor.
  [[nodiscard]] virtual bool has_room() const = 0;
  [[nodiscard]] virtual bool all_written() const = 0;

  // The group's pictures start once all that is now on the lookahead's queue is done.
  virtual void code(const Group& group) = 0;

  // Groups that were coded since a checkpoint can be coded again, once their pictures have been handed over.
  [[nodiscard]] virtual Checkpoint checkpoint() const = 0;
  virtual void rewind(const Checkpoint& checkpoint) = 0;
};

}  // namespace warpenc
