// A picture's workspace, and the order of its kernels.
#pragma once

#include "cuda/kernels/mpeg4/vop_job.h"
#include "cuda/runtime/queue.h"
#include "encoder/config/config.h"

namespace warpenc::mpeg4 {

// As h264::Stages. A job that has its own place for the choices keeps it.
class Stages {
 public:
  Stages(runtime::Queue& queue, const Layout& layout, const Config& /*config*/)
      : device_(queue.device()), layout_(layout) {}

  [[nodiscard]] size_t bytes() const;

  void code(VopJob& job, runtime::Work& work) const;
  static void finish(const VopJob& job, bool predicted_from, runtime::Work& work);

 private:
  runtime::Device& device_;
  Layout layout_;
};

}  // namespace warpenc::mpeg4
