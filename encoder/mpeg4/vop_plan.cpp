#include "encoder/mpeg4/vop_plan.h"

#include <utility>

namespace warpenc::mpeg4 {

std::vector<VopPlan> Planner::plan_group(int length, PictureType anchor_type, bool keyframe) {
  const int64_t past = std::exchange(anchor_, anchor_ + length);
  std::vector<VopPlan> plans(length);
  for (int i = 1; i < length; ++i) {
    plans[i] = {{past + i, PictureType::kB, false, 1, {{past}, {anchor_}}, false, {}}, past, 0};
  }
  // Rounding up and down in turn keeps the interpolation from brightening a chain of P-frames.
  rounding_ = anchor_type == PictureType::kP ? 1 - rounding_ : 0;
  VopPlan& anchor =
      plans[0] = {{anchor_, anchor_type, keyframe, 0, {}, true, {past}}, keyframe ? anchor_ : past, rounding_};
  if (anchor_type == PictureType::kP) anchor.refs[0] = {past};
  return plans;
}

}  // namespace warpenc::mpeg4
