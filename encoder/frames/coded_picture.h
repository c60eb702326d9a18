// A finished picture, and what its packet says of it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc {

struct CodedPicture {
  int64_t frame = 0;  // Index in display order.
  std::vector<uint8_t> bytes;
  size_t messages_offset = 0;                // Where what the buffer's gate adds before it belongs.
  std::optional<warpenc_timecode> timecode;  // It shares a message with the gate's delays.
  warpenc_picture_type type = WARPENC_PICTURE_I;
  bool keyframe = false;
  bool disposable = false;
  bool underflows = false;    // Even blank, it is too large for the buffer.
  double estimated_bits = 0;  // By the kernels, where sizes are watched.
  double qp = 0;
  std::array<uint64_t, 3> squared_error{};
  std::vector<uint8_t> reconstruction;
};

}  // namespace warpenc
