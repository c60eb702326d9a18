// Decodes H.264 with libavcodec, and tells each macroblock's QP as well as the samples.
#pragma once

#include <cstdint>
#include <vector>

namespace warpenc::test {

struct DecodedMacroblocks {
  std::vector<uint8_t> samples;  // 384 for each macroblock, in the order of I_PCM.
  std::vector<int> qps;
};

// Takes access units in decoding order and returns pictures in display order. Throws at any flaw in the stream.
std::vector<DecodedMacroblocks> decode_macroblocks(const std::vector<std::vector<uint8_t>>& access_units);

}  // namespace warpenc::test
