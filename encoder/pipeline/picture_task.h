// A picture on its way from its kernels to its packet.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/device.h"
#include "encoder/h264/picture_plan.h"

namespace warpenc {

// Where a picture's kernels leave their results.
struct Output {
  uint8_t* records;       // On the device, with room for the worst case.
  uint8_t* host_records;  // The start of them, which is usually all.
  size_t host_capacity;
  uint8_t* reconstruction;  // Packed, on the device. Null unless asked for.
  std::unique_ptr<runtime::Event> done;
};

struct PictureTask {
  int64_t order = 0;  // Its place in the stream.
  h264::PicturePlan plan;
  std::optional<h264::Weights> weights;  // Of its first reference.
  std::shared_ptr<Output> output;
  std::vector<std::shared_ptr<void>> inputs;  // Whatever its kernels use, until they are done.
};

}  // namespace warpenc
