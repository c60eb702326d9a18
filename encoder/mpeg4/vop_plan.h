// The order of VOPs, and what their headers need. B-frames lean on the anchors on either side, and nothing on them.
#pragma once

#include <cstdint>
#include <vector>

#include "encoder/config/config.h"
#include "encoder/frames/picture_role.h"

namespace warpenc::mpeg4 {

struct VopPlan : PictureRole {
  int64_t time_base_frame = 0;  // The frame whose second modulo_time_base counts from.
  int rounding = 0;
  std::optional<Rational> aspect{};  // As in FrameRequest.
};

// Each call consumes the next frames in display order.
class Planner {
 public:
  explicit Planner(const Config& /*config*/) {}

  // In decoding order. An I-frame is a group of its own.
  std::vector<VopPlan> plan_group(int length, PictureType anchor_type, bool keyframe);

 private:
  int64_t anchor_ = -1;
  int rounding_ = 0;
};

}  // namespace warpenc::mpeg4
