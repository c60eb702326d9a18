// Gives every macroblock its QP: from the rate factor, its texture, and how much the frames to come lean on it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cuda/kernels/propagate.h"
#include "cuda/runtime/device.h"
#include "encoder/config.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

// In 256ths: the QP of a P-frame's blocks that nothing leans on.
int base_qp_q8(const Config& config);

class QpPlanner {
 public:
  QpPlanner(const Config& config, runtime::Device& device, runtime::Stream& stream, const Layout& layout);

  // The most frames that it keeps, once next() has given all that it can.
  static int capacity(const Config& config) { return reach(config) > 0 ? reach(config) + config.bframes + 1 : 0; }

  void add(Group group);

  // The oldest group, with the work on its QPs queued, once the lookahead reaches far enough past it.
  std::optional<Group> next(bool ended);

 private:
  static int reach(const Config& config);

  [[nodiscard]] Propagate::Job propagation(const SourceFrame& frame, const SourceFrame& past) const;
  const uint32_t* propagate_anchors();
  [[nodiscard]] int frame_qp_q8(const Group& group, int depth, bool leaf) const;

  const Config& config_;
  runtime::Stream& stream_;
  Layout layout_;
  int base_qp_q8_;
  uint32_t* from_anchors_;  // A plane for each anchor in the window.
  std::deque<Group> window_;
};

}  // namespace warpenc
