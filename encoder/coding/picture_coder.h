// Queues the kernels that code a group.
#pragma once

#include <any>
#include <functional>

#include "encoder/coding/picture_task.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

// chained_coder.h implements it, once for both codecs.
class PictureCoder {
 public:
  using Checkpoint = std::any;

  virtual ~PictureCoder() = default;

  // `planned` follows the work on the group's QPs. Hands over each picture once its kernels are queued.
  virtual void code(const Group& group, runtime::Event& planned, const std::function<void(PictureTask)>& hand_over) = 0;

  // Groups that were coded since a checkpoint can be coded again, once their kernels are done.
  [[nodiscard]] virtual Checkpoint checkpoint() const = 0;
  virtual void rewind(const Checkpoint& checkpoint) = 0;

  virtual void finish() = 0;
  virtual void close() = 0;
};

}  // namespace warpenc
