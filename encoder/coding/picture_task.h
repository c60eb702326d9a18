// A picture on its way from its kernels to its packet.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cuda/runtime/device.h"
#include "encoder/frames/coded_picture.h"
#include "encoder/frames/picture_role.h"

namespace warpenc {

// Where a picture's kernels leave their results, on the device.
struct Output {
  uint8_t* records;         // With room for the worst case.
  uint8_t* reconstruction;  // Packed. Null unless asked for.
  std::unique_ptr<runtime::Event> done;
};

// The start of the records, which is usually all, in pinned memory.
using HostRecords = std::span<uint8_t>;

// Turns a picture's records into its bytes, on any thread.
using PictureWriter = std::function<void(const uint8_t* records, const SliceLoop& loop, CodedPicture& coded)>;

struct PictureTask {
  int64_t order = 0;  // Its place in the stream.
  PictureRole role;
  PictureWriter write;
  std::shared_ptr<Output> output;
  std::shared_ptr<HostRecords> host_records;
  std::vector<std::shared_ptr<void>> inputs;  // Whatever its kernels use, until they are done.
};

}  // namespace warpenc
