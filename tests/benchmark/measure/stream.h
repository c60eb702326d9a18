// A whole clip, encoded and kept in memory.
#pragma once

#include <array>

#include "tests/benchmark/measure/contender.h"

namespace warpenc::bench {

using Picture = std::array<Plane, 3>;

struct CodedFrame {
  std::vector<uint8_t> data;
  int frame = 0;  // In display order.
  char type = 'I';
  size_t reconstruction_hash = 0;  // 0 where the encoder gave no reconstruction.
};

struct Stream {
  std::vector<CodedFrame> packets;  // In coding order.
  double seconds = 0;               // From the first frame sent to the last packet received.
};

Stream encode_clip(OpenContender open, const Clip& clip, const Options& options);

// A view of packed I420 that has the clip's size.
Picture packed_picture(const Clip& clip, const uint8_t* samples);

// Of the samples alone, whatever the pitch. Never 0.
size_t hash_picture(const Picture& picture);

size_t hash_bytes(std::span<const uint8_t> bytes);

}  // namespace warpenc::bench
