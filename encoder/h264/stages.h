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
  Stages(runtime::Device& device, runtime::Stream& stream, const Layout& layout, int slices);

  // A batch is pictures of one type that do not lean on each other. Calls `reconstructed` as soon as it has queued all
  // that their use as references needs.
  void code(std::span<FrameJob> jobs, bool predicted_from, const std::function<void()>& reconstructed);

 private:
  // What the picture at one place of a batch works in. Each part is made when it is first needed.
  struct Place {
    Workspace work;
    Wavefront wavefront;
    uint8_t* picture;
  };

  void equip(FrameJob& job, size_t place);
  void decide_and_reconstruct(std::span<FrameJob> jobs);
  void finish_pictures(std::span<const FrameJob> jobs, bool predicted_from);
  void choose_motion(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_pass(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_wavefront(std::span<FrameJob> jobs);
  template <class Kernel>
  void run_listed(std::span<const FrameJob> jobs);

  runtime::Device& device_;
  runtime::Stream& stream_;
  std::vector<uint32_t> host_order_;
  uint32_t* order_;
  int workers_;
  std::vector<Place> places_;
  uint32_t stamp_ = 0;
};

}  // namespace warpenc::h264
