// The encoder behind the C API: frames in, coded pictures out in decoding order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuda/runtime/device_cache.h"
#include "cuda/runtime/stage_clock.h"
#include "cuda/runtime/thread_pool.h"
#include "encoder/frames/coded_picture.h"
#include "encoder/frames/frame_request.h"
#include "encoder/input/picture.h"
#include "warpenc/warpenc.h"

namespace warpenc {

using runtime::StageTime;

struct PipelineFacts {
  bool on_gpu = false;
  const char* device_name = nullptr;
  int max_borrowed_frames = 0;
  uint64_t device_bytes = 0;
  uint64_t pinned_bytes = 0;
};

// Throws EncoderError, runtime::DeviceError and std::bad_alloc. The caller has checked each frame's size, planes and
// pitches, and the order of the calls.
class Pipeline {
 public:
  Pipeline(const Config& config, std::shared_ptr<runtime::ThreadPool> threads, runtime::DeviceCache& cache,
           const Log& log);
  ~Pipeline();

  [[nodiscard]] PipelineFacts facts() const;
  [[nodiscard]] std::vector<StageTime> stage_times() const;
  // False where the device is sure to fault on the address.
  [[nodiscard]] bool may_read(const void* address, bool on_gpu) const;

  // A pinned buffer for one packed frame. Sending it ends the loan, even on failure.
  uint8_t* borrow();
  void give_back(const uint8_t* buffer);

  // Whether a frame may be sent. It waits until one may, unless the config has a `notify`.
  bool make_room();
  void send(const InputPicture& picture, FrameRequest request);
  // Waits until all that was sent has been read.
  void finish_reading();
  void flush();
  // Once the last picture has been received after the flush. Returns the statistics, where they are kept in memory.
  std::string finish();

  // The next picture, if it is ready. After the flush one must be on its way, and it waits for that, unless the config
  // has a `notify`.
  std::optional<CodedPicture> receive();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::string device_name_;
};

}  // namespace warpenc
