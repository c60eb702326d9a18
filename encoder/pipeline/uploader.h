// Brings the caller's frames onto the device. A host frame is copied into one pinned buffer while another uploads.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "cuda/runtime/device.h"
#include "encoder/pipeline/source_frame.h"
#include "warpenc/warpenc.h"

namespace warpenc {

class Uploader {
 public:
  Uploader(runtime::Device& device, const Layout& layout, int threads, runtime::StageClock& clock);

  [[nodiscard]] int max_loans() const { return device_.is_gpu() ? 12 : 2; }
  uint8_t* borrow();
  void give_back(const uint8_t* buffer);

  // Queues the work, and records the source's event after it. A host frame is free again on return.
  void upload(const warpenc_frame& frame, SourceFrame& source);

  void finish() { stream_->finish(); }

 private:
  struct Staging {
    uint8_t* bytes;
    std::unique_ptr<runtime::Event> uploaded;
  };

  Staging take_staging();
  void stage(const warpenc_frame& frame, uint8_t* packed);
  void ingest(const warpenc_frame& frame, SourceFrame& source);
  [[nodiscard]] warpenc_frame packed_frame(warpenc_format format, uint8_t* bytes) const;

  runtime::Device& device_;
  Layout layout_;
  runtime::StageClock& clock_;
  // Apart from the shared threads, whose entropy coding would keep a copy waiting for milliseconds.
  std::unique_ptr<runtime::ThreadPool> copiers_;
  uint8_t* landing_ = nullptr;  // On the GPU.
  std::deque<Staging> free_;    // The one that was uploaded longest ago comes first.
  std::vector<Staging> lent_;
  std::unique_ptr<runtime::Stream> stream_;
};

}  // namespace warpenc
