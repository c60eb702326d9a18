// Takes a caller's picture to a source frame: uploads, converts, scales and denoises it as far as it needs.
//
// The caller's thread launches this work itself, and for a frame in GPU memory on the caller's own stream. So it is in
// order with the caller's other work, and however long that takes, it holds up no other encoder.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/kernels/input/ingest.h"
#include "encoder/frames/source_frame.h"
#include "encoder/input/recolourer.h"
#include "encoder/input/scaler.h"
#include "encoder/input/stager.h"

namespace warpenc {

class Intake {
 public:
  Intake(const Config& config, runtime::Device& device, const Layout& layout, int threads);
  ~Intake();

  // About the most that it takes on the device, for frames of the encoder's size.
  static size_t bytes(const Layout& layout);

  Stager& stager() { return stager_; }

  // Frames of a batch wait for each other, to share launches. Returns whether it is time for launch(). A host picture
  // is free again on return.
  bool take(const InputPicture& picture, SourcePtr source);
  // Gives the frames that were taken, each with the event that follows its work.
  std::vector<SourcePtr> launch();

  void finish();

 private:
  void choose_stream(const InputPicture& picture);
  InputPicture convert(const InputPicture& picture, bool shares_launch);
  InputPicture denoise(const InputPicture& picture);
  void guarded(const auto& step);

  const Config& config_;
  runtime::Device& device_;
  Layout layout_;
  std::unique_ptr<runtime::Stream> stream_;
  std::optional<void*> callers_stream_;  // If stream_ is one.
  std::shared_ptr<runtime::Event> last_;
  Stager stager_;
  Recolourer recolourer_;
  Scaler scaler_;
  DeviceBuffer<uint8_t> converted_;
  std::array<DeviceBuffer<uint8_t>, 2> denoised_;
  const uint8_t* last_denoised_ = nullptr;

  std::vector<SourcePtr> taken_;
  int places_ = 0;  // For frames in this launch.
  std::vector<ConvertRgb::Job> conversions_;
  std::vector<Ingest::Job> ingestions_;
};

}  // namespace warpenc
