// FFmpeg's decoders as the judge of a stream.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tests/support/encode.h"
#include "tests/support/picture.h"

extern "C" {
#include <libavcodec/avcodec.h>
}

namespace warpenc::test {

struct VectorFacts {
  // Those that reach furthest, in quarter samples and with their sign.
  int longest_horizontal = 0;
  int longest_vertical = 0;
  int most_in_two_macroblocks = 0;  // That follow each other.
};

// Throws std::runtime_error on anything that FFmpeg reports, even if it could conceal it.
class FfmpegDecoder {
 public:
  // For MPEG-4, FFmpeg by default takes short cuts in the rounding of two kinds of prediction. kExact turns them off.
  // kAsXvid does too, and takes Xvid's inverse DCT.
  enum class Mode { kExact, kAsXvid, kDefault };

  // The first packet tells the codec.
  explicit FfmpegDecoder(Mode mode = Mode::kExact, uint32_t codec_tag = 0) : mode_(mode), codec_tag_(codec_tag) {}

  // Each gives the pictures that became due, in display order.
  std::vector<Picture> decode(std::span<const uint8_t> access_unit);
  std::vector<Picture> flush();
  std::vector<Picture> decode_all(std::span<const Packet> packets);

  // What the decoder has read from the headers.
  [[nodiscard]] const AVCodecContext& context() const { return *context_; }

  // The widest range of macroblock QPs in any one picture so far.
  [[nodiscard]] int qp_spread() const { return qp_spread_; }

  // Of all pictures so far.
  [[nodiscard]] const VectorFacts& vectors() const { return vectors_; }

 private:
  void open(AVCodecID codec);
  void measure_vectors(const AVFrame& frame);
  std::vector<Picture> exchange(const AVPacket* packet);

  Mode mode_;
  uint32_t codec_tag_;
  std::unique_ptr<AVCodecContext, void (*)(AVCodecContext*)> context_{nullptr, nullptr};
  int qp_spread_ = 0;
  VectorFacts vectors_;
};

// Whether FFmpeg decodes the stream, with no complaint, to exactly its reconstructions. A failure names the first
// picture in decoding order that differs, since later ones inherit its fault.
testing::AssertionResult decodes_exactly(const Stream& stream);

}  // namespace warpenc::test
