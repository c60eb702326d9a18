// A first pass's text. What is accepted steers a whole second pass, since its numbers may be of any size.
#include <algorithm>

#include "tests/fuzz/target.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::fuzz {

void run(const std::string& text) try {
  static const Context kContext(1);
  Settings settings{{"width", "16"},   {"height", "16"}, {"device", "cpu"}, {"preset", "ultrafast"},
                    {"bitrate", "20"}, {"pass", "3"},    {"bframes", "1"},  {"rc-lookahead", "0"}};
  Encoder encoder(kContext, settings.set_pass_text(text).set_log({}));
  for (int index = 0; index < 4; ++index) {
    warpenc_frame frame = encoder.borrow();
    std::fill_n(static_cast<uint8_t*>(frame.planes[0]), 384, 128);
    frame.pts = index;
    encoder.send(frame);
  }
  encoder.flush();
  while (encoder.receive()) continue;
} catch (const Error& error) {
  if (error.status() != WARPENC_ERROR_FILE) throw;
}

}  // namespace warpenc::fuzz
