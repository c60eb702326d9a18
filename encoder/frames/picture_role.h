// What a picture is and what it leans on. A codec's plan adds what its headers need.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "cuda/kernels/core/picture_record.h"

namespace warpenc {

// Frames are named by their index in display order, counted from the start of the stream.
struct PictureRole {
  int64_t frame = 0;
  PictureType type = PictureType::kI;
  bool keyframe = false;  // Decoding can start here.
  int depth = 0;          // 0 for anchors, 1 for the B-frames that lean only on those, and so on.

  // Nearest first. List 0 holds only earlier frames and list 1 only later ones. Anchors name only anchors, and
  // B-frames only anchors and frames of their own group with a smaller depth.
  std::vector<int64_t> refs[2];
  bool predicted_from = false;  // Some picture may name it in `refs`.

  // Frames that stop being references once this picture is decoded: no later picture names them.
  std::vector<int64_t> released;
};

// Calls `body` for 0 to count - 1, in any order and on any threads. Returns when all are done.
using SliceLoop = std::function<void(int count, const std::function<void(int)>& body)>;

inline void one_after_another(int count, const std::function<void(int)>& body) {
  for (int index = 0; index < count; ++index) body(index);
}

}  // namespace warpenc
