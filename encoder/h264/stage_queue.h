// A stream, the workspaces of the pictures on it, and the order of a picture's kernels.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/device.h"

namespace warpenc::h264 {

// Each call takes the same batch: pictures of one type that do not lean on each other.
class StageQueue {
 public:
  StageQueue(runtime::Device& device, const Layout& layout, int slices, int batch, runtime::Priority priority,
             const runtime::Resource& resource);

  runtime::Stream& stream() { return *stream_; }

  // Comes first. Gives each job a workspace, decides, and reconstructs.
  void code(std::span<FrameJob> jobs);
  // Makes each job's picture, ready to be a reference if it is `predicted_from`.
  void finish_pictures(std::span<const FrameJob> jobs, bool predicted_from);
  void pack(std::span<const FrameJob> jobs);

 private:
  void choose_motion(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_pass(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_wavefront(std::span<FrameJob> jobs);

  std::vector<Workspace> workspaces_;
  std::vector<Wavefront> wavefronts_;
  uint32_t stamp_ = 0;
  std::unique_ptr<runtime::Stream> stream_;
};

}  // namespace warpenc::h264
