// Gives every macroblock its QP: from its group's, its texture, and how much the frames to come lean on it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cuda/kernels/lookahead/assign_qp.h"
#include "encoder/base/task.h"
#include "encoder/config/config.h"
#include "encoder/lookahead/group.h"
#include "encoder/lookahead/reader.h"
#include "encoder/rate/forecast.h"

namespace warpenc {

class QpPlanner {
 public:
  QpPlanner(const Config& config, runtime::Queue& queue, Monitor& monitor, const Layout& layout);

  // The most frames that it keeps, once next() has given all that it can.
  static int capacity(const Config& config) { return reach(config) > 0 ? reach(config) + config.bframes + 1 : 0; }

  void add(Group group);

  // The oldest group, with the work on its offsets queued, once the lookahead reaches far enough past it.
  std::optional<Group> next(bool ended);

  // Of the group that next() gave last, where the config watches sizes. Waits for the device.
  Task<rate::GroupForecast> forecast(const Group& group);

  // Queues the work on a group's QPs. `qp_q8` is that of a P-frame's blocks that nothing leans on.
  void assign(const Group& group, int qp_q8);

 private:
  static int reach(const Config& config);

  [[nodiscard]] Propagate::Job propagation(const Group& group, const SourceFrame& frame, const SourceFrame& past) const;
  const uint32_t* propagate_anchors();
  [[nodiscard]] int frame_offset_q8(const Group& group, int depth, bool leaf) const;
  ShapeQp::Job shaping(const SourceFrame& frame, int offset_q8);
  void shape(const Group& group);

  const Config& config_;
  runtime::Queue& queue_;
  Layout layout_;
  uint32_t* from_anchors_;  // A plane for each anchor in the window.
  Census* censuses_;        // For each frame of a group.
  Census* host_censuses_;
  Reader reader_;
  std::deque<Group> window_;
};

}  // namespace warpenc
