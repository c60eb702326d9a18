// What rides with a decoded frame, as H.264's SEI messages: captions, the active format, 3D packing and user data.
#pragma once

#include <vector>

#include "media/base/listener.h"
#include "media/convert/picture.h"

namespace warpenc::media {

struct MessageRules {
  bool has_sei = true;      // Only H.264 has. Else a notice names what is left out.
  bool keeps_shape = true;  // The active format describes the whole, unturned picture.
};

std::vector<SeiMessage> messages_of(const AVFrame& frame, MessageRules rules, Listener& listener);

bool is_caption(const SeiMessage& message);

}  // namespace warpenc::media
