// How a picture's decisions reach the entropy coder: as records, or as CABAC's bins.
#pragma once

#include "cuda/kernels/core/deliver.h"
#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/work.h"
#include "encoder/config/config.h"
#include "encoder/frames/picture_role.h"

namespace warpenc::h264 {

// The room that a picture's bins usually need, in bytes for a macroblock. 0 where only the host can binarise.
size_t usual_bin_bytes(const Config& config, const PictureRole& role);

// `records` would deliver those. `device_bytes` is the size of their buffer.
void deliver_bins(const FrameJob& job, const Deliver::Job& records, size_t device_bytes, runtime::Work& work);

}  // namespace warpenc::h264
