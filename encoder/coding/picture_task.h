// A picture on its way from its kernels to its packet.
#pragma once

#include <cstdint>
#include <functional>

#include "cuda/runtime/device.h"
#include "encoder/base/monitor.h"
#include "encoder/frames/coded_picture.h"
#include "encoder/frames/picture_role.h"

namespace warpenc {

// Turns a picture's records into its bytes, on any thread.
using PictureWriter = std::function<void(const uint8_t* records, const SliceLoop& loop, CodedPicture& coded)>;

struct PictureTask {
  Tally::Token unwritten;  // First, so that it outlasts the memory.
  int64_t order = 0;       // Its place in the stream.
  PictureRole role;
  PictureWriter write;
  // If set, it is asked once after `write`. On false, the picture is being coded again and will come as a new task.
  std::function<bool()> settle;
  // The start of the records, which is usually all, in pinned memory.
  runtime::Block host_records;
  size_t host_bytes = 0;
  // On the device.
  runtime::Block records;         // With room for the worst case.
  runtime::Block reconstruction;  // Packed. Null unless asked for.
};

}  // namespace warpenc
