// A picture's role, and how the slice header says it.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/h264/record.h"
#include "encoder/frames/frame_request.h"
#include "encoder/frames/picture_role.h"

namespace warpenc::h264 {

// Picture order count rises by this much for each displayed frame. Implicit weights (clause 8.4.2.3.1) round and clip,
// so they must be worked out from distances on this scale. A step of 1 would mislead decoders that show a frame as soon
// as it is within 2 of the last one shown.
inline constexpr int kPocPerFrame = 2;

struct PicturePlan : PictureRole {
  bool idr = false;  // Another keyframe is a recovery point.
  std::vector<SeiMessage> messages;
  std::optional<Rational> aspect;  // As in FrameRequest, as is the next.
  std::optional<warpenc_timecode> timecode;
  bool marked_as_reference = false;  // nal_ref_idc is not 0.
  int frame_num = 0;
  int poc = 0;  // Counted from the last IDR; the header sends its low bits.
  int idr_pic_id = 0;
  // The steps in picture number that turn each default list into `refs` (clause 8.2.4.3.1).
  std::vector<int> list_modifications[2];
  // How far each released frame lies back in picture number (clause 8.2.5.4.1). Empty where the sliding window serves.
  std::vector<int> release_distances;
};

}  // namespace warpenc::h264
