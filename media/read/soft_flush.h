// Empties an H.264 decoder of one thread by decoding an IDR picture again, unseen, until all frames before it are out.
// After a real flush, libavcodec makes NVDEC's decoder anew, which is slow: see decoder_loan.h.
#pragma once

#include <cstdint>
#include <optional>

#include "media/base/libav.h"

namespace warpenc::media {

class SoftFlush {
 public:
  // Only for H.264 as MP4 and Matroska store it.
  static std::optional<SoftFlush> of(const AVCodecParameters& codec);

  // All that goes into the decoder, and comes out.
  void note(const AVPacket& packet);
  void note_frame() { --held_frames_; }

  // Makes the decoder give up a frame. Returns false if it holds none, or if this does not work.
  bool push_out(AVCodecContext& decoder);
  [[nodiscard]] bool has_begun() const { return pushes_ > 0; }
  // Whether each packet has given its frame. If not, a real flush must follow.
  [[nodiscard]] bool has_worked() const { return held_frames_ == 0; }

  // Whether the packet is an IDR picture, which leans on nothing before it. If not, a real flush must come first.
  [[nodiscard]] bool starts_afresh(const AVPacket& packet) const;

  void reset() { *this = SoftFlush(length_bytes_); }

 private:
  explicit SoftFlush(int length_bytes) : length_bytes_(length_bytes) {}

  int length_bytes_;  // Before each unit.
  AvPtr<AVPacket> idr_;
  int64_t held_frames_ = 0;
  int pushes_ = 0;
};

}  // namespace warpenc::media
