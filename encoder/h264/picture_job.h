// The arguments of a picture's kernels.
#pragma once

#include "cuda/kernels/h264/frame_job.h"
#include "encoder/coding/picture_parts.h"
#include "encoder/h264/picture_plan.h"

namespace warpenc::h264 {

FrameJob picture_job(const Config& config, const PicturePlan& plan, const PictureParts& parts);

}  // namespace warpenc::h264
