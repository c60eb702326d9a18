// What comes with a frame, beside its samples.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "encoder/config/config.h"

namespace warpenc {

// "The picture" is the one whose place in decoding order is this frame's place in display order.
struct FrameTime {
  double seconds = 0;      // From the end of the frame before to this one's.
  double gap_before = 0;   // Seconds from the decoding of the picture before to that of the picture.
  double gap_after = 0;    // To the next. A guess where pictures are not reordered.
  int64_t shown_tick = 0;  // In fields at the nominal rate, for the HRD.
  int64_t decoded_tick = 0;
};

// What a frame adds to the budget and to the buffer.
struct Terms {
  Rate rate;
  FrameTime time;
};

struct SeiMessage {
  int type = 0;
  std::vector<uint8_t> payload;
};

struct FrameRequest {
  Terms terms;
  bool keyframe = false;
  std::optional<Rational> aspect;  // In place of the settings'. It changes only at a keyframe.
  std::optional<warpenc_timecode> timecode;
  std::vector<SeiMessage> sei;
  std::vector<int8_t> qp_offsets;  // By macroblock, or empty.
};

}  // namespace warpenc
