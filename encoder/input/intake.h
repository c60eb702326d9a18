// Takes a caller's picture to a source frame: uploads, converts, scales and denoises it as far as it needs.
#pragma once

#include <array>
#include <memory>

#include "encoder/frames/source_frame.h"
#include "encoder/input/recolourer.h"
#include "encoder/input/scaler.h"
#include "encoder/input/stager.h"

namespace warpenc {

class Intake {
 public:
  Intake(const Config& config, runtime::Device& device, const Layout& layout, int threads, runtime::StageClock& clock);
  ~Intake() { stream_.reset(); }  // First, since its work uses the rest.

  Stager& stager() { return stager_; }

  // Queues the work, and records the source's event after it. A host picture is free again on return.
  void take(const InputPicture& picture, SourceFrame& source);

  void finish() { stream_->finish(); }

 private:
  InputPicture convert(const InputPicture& picture);
  InputPicture denoise(const InputPicture& picture);

  const Config& config_;
  runtime::Device& device_;
  Layout layout_;
  std::unique_ptr<runtime::Stream> stream_;
  Stager stager_;
  Recolourer recolourer_;
  Scaler scaler_;
  DeviceBuffer<uint8_t> converted_;
  std::array<DeviceBuffer<uint8_t>, 2> denoised_;
  const uint8_t* last_denoised_ = nullptr;
};

}  // namespace warpenc
