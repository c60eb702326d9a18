// A picture's workspace, and the order of its kernels.
#pragma once

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/queue.h"

namespace warpenc::h264 {

class Stages {
 public:
  // No picture may start before what this puts on the queue.
  Stages(runtime::Queue& queue, const Layout& layout, int slices);

  // The most that a picture takes.
  [[nodiscard]] size_t bytes() const;

  // The first makes the records. The second, after it, makes the picture as a decoder shows it, and the reference.
  void code(FrameJob& job, runtime::Work& work) const;
  static void finish(FrameJob& job, bool predicted_from, runtime::Work& work);

 private:
  void equip(FrameJob& job, runtime::Work& work) const;

  runtime::Device& device_;
  Layout layout_;
  uint32_t* order_;
  int workers_;
};

}  // namespace warpenc::h264
