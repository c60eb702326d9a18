#pragma once

#include "encoder/h264/codec.h"
#include "encoder/h264/profile.h"

namespace warpenc::test {

// For tests that fill in a Config themselves.
inline Config h264_config() {
  Config config;
  config.codec = &h264::kCodec;
  config.profile = h264::kHigh;
  return config;
}

}  // namespace warpenc::test
