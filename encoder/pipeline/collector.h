// Waits for each picture's kernels, has it entropy coded on the shared threads, and puts the results in order.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "cuda/runtime/device.h"
#include "encoder/config.h"
#include "encoder/pipeline.h"
#include "encoder/pipeline/picture_task.h"
#include "encoder/pipeline/pool.h"

namespace warpenc {

class Collector {
 public:
  // `fail` is called, on any thread, while an exception is being handled.
  Collector(const Config& config, runtime::Device& device, runtime::ThreadPool& threads, runtime::StageClock& clock,
            std::function<void()> fail);
  ~Collector();

  // At zero latency, returns when the picture can be received.
  void add(PictureTask task);

  // Throws Stopped once closed.
  std::optional<CodedPicture> receive(bool wait);

  void close();

 private:
  struct Downloaded {
    PictureTask task;
    std::vector<uint8_t> records;  // Where they did not fit the task's own buffer.
    std::vector<uint8_t> reconstruction;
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
  std::function<void()> fail_;
  std::unique_ptr<runtime::Stream> stream_;
  Channel<PictureTask> tasks_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, CodedPicture> finished_;
  int64_t next_ = 0;
  int writing_ = 0;
  bool closed_ = false;

  std::thread thread_;
};

}  // namespace warpenc
