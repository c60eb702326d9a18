// Puts on each decoded frame what is true of it, but was said only by the container, the codec or an earlier frame.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::media {

class FrameProperties {
 public:
  void complete(AVFrame& frame, const AVStream& stream);

 private:
  void carry_orientation(AVFrame& frame);

  std::vector<uint8_t> display_matrix_;
};

// Throws for Dolby Vision whose picture is in a colour space of its own, and so purple and green to anything else.
void refuse_dolby_colours(const AVFrame& frame, const AVStream& stream, const std::string& name);

}  // namespace warpenc::media
