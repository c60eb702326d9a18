// Waits for each picture's kernels, and has it entropy coded on the shared threads.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "cuda/runtime/device.h"
#include "encoder/base/pool.h"
#include "encoder/coding/picture_task.h"
#include "encoder/config/config.h"
#include "encoder/pipeline/outbox.h"

namespace warpenc {

class Collector {
 public:
  // `fail` is called, on any thread, while an exception is being handled.
  Collector(const Config& config, runtime::Device& device, runtime::ThreadPool& threads, runtime::StageClock& clock,
            Outbox& outbox, std::function<void()> fail);
  ~Collector();

  // At zero latency, returns when the picture is in the outbox.
  void add(PictureTask task);

  void close() { tasks_.close(); }

 private:
  struct Downloaded {
    PictureTask task;
    std::vector<uint8_t> records;  // Where they did not fit the task's own buffer.
    std::vector<uint8_t> reconstruction;
    bool wanted = true;
  };

  void collect();
  Downloaded download(PictureTask task);
  void post(Downloaded picture);
  void finish(Downloaded picture);
  CodedPicture write(Downloaded picture);
  void side_by_side(int slices, const std::function<void(int)>& write_slice);

  const Config& config_;
  runtime::ThreadPool& threads_;
  runtime::StageClock& clock_;
  Outbox& outbox_;
  std::function<void()> fail_;
  std::unique_ptr<runtime::Stream> stream_;
  Channel<PictureTask> tasks_;

  std::mutex mutex_;
  std::condition_variable idle_;
  int writing_ = 0;

  std::thread thread_;
};

}  // namespace warpenc
