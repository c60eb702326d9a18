// A picture's workspace, and the order of its kernels.
#pragma once

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/queue.h"
#include "encoder/config/config.h"

namespace warpenc::h264 {

class Stages {
 public:
  // No picture may start before what this puts on the queue.
  Stages(runtime::Queue& queue, const Layout& layout, const Config& config);

  // The most that a picture takes.
  [[nodiscard]] size_t bytes() const;

  // The first makes the records. The second, after it, makes the picture as a decoder shows it, and the reference.
  void code(FrameJob& job, runtime::Work& work) const;
  static void finish(FrameJob& job, bool predicted_from, runtime::Work& work);

 private:
  // A wavefront's way through a picture.
  struct Walk {
    const uint32_t* order;
    int workers;
  };

  void equip(FrameJob& job, runtime::Work& work) const;
  void code_inter_picture(FrameJob& job, runtime::Work& work) const;
  void code_intra_picture(FrameJob& job, runtime::Work& work) const;

  runtime::Device& device_;
  Layout layout_;
  int band_;
  Walk sliced_{};  // For an I-frame's slices.
  Walk whole_{};   // For any that an inter picture may have.
  Walk banded_{};  // For Settle, in a P-frame with bands.
};

}  // namespace warpenc::h264
