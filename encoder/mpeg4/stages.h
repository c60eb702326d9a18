// The workspaces of the pictures on one stream, and the order of a picture's kernels.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cuda/kernels/mpeg4/vop_job.h"
#include "cuda/runtime/device.h"

namespace warpenc::mpeg4 {

class Stages {
 public:
  Stages(runtime::Device& device, runtime::Stream& stream, const Layout& layout, int slices);

  // As h264::Stages::code. A job that has its own place for the choices keeps it.
  void code(std::span<VopJob> jobs, bool predicted_from, const std::function<void()>& reconstructed);

 private:
  template <class Kernel>
  void run_pass(std::span<VopJob> jobs);
  template <class Kernel>
  void repeat(std::span<VopJob> jobs, int passes);

  std::vector<Workspace> workspaces_;
  runtime::Device& device_;
  runtime::Stream& stream_;
};

}  // namespace warpenc::mpeg4
