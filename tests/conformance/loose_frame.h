// A picture laid out as awkwardly as the API allows.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/picture.h"
#include "warpenc/warpenc.h"

namespace warpenc::test {

struct Layout {
  warpenc_format format;
  int luma_pitch;  // Negative for bottom-up. I420's chroma planes get about half of it.
};

// Each plane has an allocation of its own, starts at an odd address and has junk between its rows. No junk follows
// the last row, so a sanitizer sees a read past it.
struct LooseFrame {
  LooseFrame(const Picture& picture, Layout layout, int64_t pts);
  LooseFrame(const LooseFrame&) = delete;
  LooseFrame& operator=(const LooseFrame&) = delete;

  std::vector<std::vector<uint8_t>> buffers;
  warpenc_frame frame;
};

}  // namespace warpenc::test
