// Queues the kernels that code a group. P-frames form a chain on one stream. An I-frame, or a group's B-frames a level
// of the hierarchy at a time, take one of the other streams and run beside the chain.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cuda/runtime/device.h"
#include "encoder/config.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/stage_queue.h"
#include "encoder/lookahead/group.h"
#include "encoder/pipeline/capacity.h"
#include "encoder/pipeline/picture_task.h"
#include "encoder/pipeline/pool.h"

namespace warpenc::h264 {

class PictureCoder {
 public:
  struct Reference {
    uint8_t* picture;
    uint8_t* still;
    std::unique_ptr<runtime::Event> ready;
  };

  struct Checkpoint {
    GroupPlanner planner;
    std::map<int64_t, std::shared_ptr<Reference>> references;
  };

  PictureCoder(const Config& config, runtime::Device& device, const Layout& layout, const Capacity& capacity);

  // `planned` follows the work on the group's QPs. Hands over each picture once its kernels are queued.
  void code(const Group& group, runtime::Event& planned, const std::function<void(PictureTask)>& hand_over);

  // Groups that were coded since a checkpoint can be coded again, once their kernels are done.
  [[nodiscard]] Checkpoint checkpoint() const { return {planner_, references_}; }
  void rewind(const Checkpoint& checkpoint);

  void finish();
  void close();

 private:
  [[nodiscard]] FrameJob job_for(const PicturePlan& plan, const SourceFrame& source) const;
  void code_batch(const Group& group, std::span<PictureTask> tasks, StageQueue& queue);

  const Config& config_;
  Layout layout_;
  int batch_;
  GroupPlanner planner_;
  Pool<Reference> reference_pool_;
  Pool<Output> anchor_outputs_;
  Pool<Output> b_outputs_;
  std::map<int64_t, std::shared_ptr<Reference>> references_;
  std::vector<std::unique_ptr<StageQueue>> queues_;  // The anchors' comes first.
  int64_t pictures_ = 0;
  size_t groups_ = 0;
};

}  // namespace warpenc::h264
