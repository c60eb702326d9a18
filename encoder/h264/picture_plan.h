// What a picture is and what it leans on, as the pipeline and the slice header both need it.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/h264/record.h"

namespace warpenc::h264 {

// Frames are named by their index in display order, counted from the start of the stream.
struct PicturePlan {
  int64_t frame = 0;
  SliceType type = SliceType::kI;
  bool idr = false;
  int depth = 0;  // 0 for anchors, 1 for the middle B-frame of a group, and so on.

  // Nearest first. List 0 holds only earlier frames and list 1 only later ones. Anchors name only anchors, and
  // B-frames only anchors and frames of their own group with a smaller depth.
  std::vector<int64_t> refs[2];
  bool marked_as_reference = false;  // nal_ref_idc is not 0.
  bool predicted_from = false;       // Some picture may name it in `refs`.

  // For the slice header.
  int frame_num = 0;
  int poc = 0;
  int idr_pic_id = 0;
};

}  // namespace warpenc::h264
