// Recordings side by side, on threads that never need the GIL.
#pragma once

#include <condition_variable>
#include <list>

#include "media/base/worker_pool.h"
#include "python/recording.h"

namespace warpenc::python {

// One thread calls it at a time. The jobs own Python's objects, so that thread must have the GIL except in wait() and
// close().
class Batch {
 public:
  // All that is left to do for one file.
  struct Job {
    int64_t number;
    std::shared_ptr<Recording> recording;
    std::shared_ptr<const Opening> opening;  // Null for a clip without frames.
    std::vector<std::shared_ptr<const Frames>> frames;
  };

  // `most` is how many may be in work at once, or 0 for as many as fill the device.
  explicit Batch(size_t most) : most_(most) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { close(/*gives_up=*/true); }

  // Starts it at once, even if the batch is full.
  void submit(Job job);
  [[nodiscard]] bool is_full();
  // Until a job has ended. It gives up soon, so that Python sees a Ctrl-C.
  void wait();
  // The numbers of the jobs that have ended since the last call. Their recordings tell how.
  std::vector<int64_t> collect();
  // Waits for those in work, which with `gives_up` end at their next step and leave no files.
  void close(bool gives_up);

 private:
  void run(std::list<Job>::iterator job);

  size_t most_;
  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job> running_;
  std::list<Job> ended_;
  int64_t pixels_ = 0;  // Of one frame of each that runs.
  bool on_gpu_ = false;
  std::unique_ptr<media::WorkerPool> pool_ = std::make_unique<media::WorkerPool>(0);
};

// Gives each of many recordings its own frame of a tensor.
class Dealer {
 public:
  ~Dealer();

  // Returns the places of the recordings that have warnings, or have failed now.
  std::vector<int> deal(const std::vector<Recording*>& recordings, const Opening& opening, const Frames& frames);

 private:
  pid_t process_ = getpid();
  std::unique_ptr<media::WorkerPool> pool_ = std::make_unique<media::WorkerPool>(0);
};

}  // namespace warpenc::python
