// Brings results of the lookahead's kernels to the host.
#pragma once

#include <atomic>

#include "cuda/kernels/core/deliver.h"
#include "cuda/runtime/queue.h"
#include "encoder/base/monitor.h"

namespace warpenc {

class Reader {
 public:
  Reader(runtime::Queue& queue, Monitor& monitor) : queue_(queue), monitor_(monitor) {}

  // Queues a copy into pinned memory, and starts all that is queued.
  void read(void* host, const void* device, size_t bytes) {
    queue_.launch<Deliver>(Deliver::Job{host, device, bytes});
    queue_.then([this] {
      --unread_;
      monitor_.poke();
    });
    ++unread_;
    queue_.submit();
  }

  // To `co_await`.
  auto all_read() {
    return monitor_.until([this] { return unread_ == 0; });
  }

 private:
  runtime::Queue& queue_;
  Monitor& monitor_;
  std::atomic<int> unread_ = 0;
};

}  // namespace warpenc
