// The workspaces of the pictures on one stream, and the order of a picture's kernels.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/device.h"

namespace warpenc::h264 {

class Stages {
 public:
  Stages(runtime::Device& device, runtime::Stream& stream, const Layout& layout, int slices, int batch);

  // A batch is pictures of one type that do not lean on each other. Calls `reconstructed` as soon as it has queued all
  // that their use as references needs.
  void code(std::span<FrameJob> jobs, bool predicted_from, const std::function<void()>& reconstructed);

 private:
  void decide_and_reconstruct(std::span<FrameJob> jobs);
  void finish_pictures(std::span<const FrameJob> jobs, bool predicted_from);
  void choose_motion(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_pass(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_wavefront(std::span<FrameJob> jobs);

  std::vector<Workspace> workspaces_;
  std::vector<Wavefront> wavefronts_;
  uint32_t stamp_ = 0;
  runtime::Stream& stream_;
};

}  // namespace warpenc::h264
