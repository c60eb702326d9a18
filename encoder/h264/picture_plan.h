// What a picture is and what it leans on, as the pipeline and the slice header both need it.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/h264/record.h"
#include "encoder/frame_request.h"

namespace warpenc::h264 {

// Picture order count rises by this much for each displayed frame. Implicit weights (clause 8.4.2.3.1) round and clip,
// so they must be worked out from distances on this scale. A step of 1 would mislead decoders that show a frame as soon
// as it is within 2 of the last one shown.
inline constexpr int kPocPerFrame = 2;

// Frames are named by their index in display order, counted from the start of the stream.
struct PicturePlan {
  int64_t frame = 0;
  SliceType type = SliceType::kI;
  bool idr = false;
  bool keyframe = false;  // An IDR or a recovery point.
  std::vector<SeiMessage> messages;
  int depth = 0;  // 0 for anchors, 1 for the middle B-frame of a group, and so on.

  // Nearest first. List 0 holds only earlier frames and list 1 only later ones. Anchors name only anchors, and
  // B-frames only anchors and frames of their own group with a smaller depth.
  std::vector<int64_t> refs[2];
  bool marked_as_reference = false;  // nal_ref_idc is not 0.
  bool predicted_from = false;       // Some picture may name it in `refs`.

  // Frames that stop being references once this picture is decoded: no later picture names them.
  std::vector<int64_t> released;

  // For the slice header.
  int frame_num = 0;
  int poc = 0;  // Counted from the last IDR; the header sends its low bits.
  int idr_pic_id = 0;
  // The steps in picture number that turn each default list into `refs` (clause 8.2.4.3.1).
  std::vector<int> list_modifications[2];
  // How far each released frame lies back in picture number (clause 8.2.5.4.1). Empty where the sliding window serves.
  std::vector<int> release_distances;
};

}  // namespace warpenc::h264
