// Decodes a demuxer's video on libav's threads, or with NVDEC.
#pragma once

#include <cstdint>

#include "media/base/libav.h"
#include "media/read/demuxer.h"

namespace warpenc::media {

class Decoder {
 public:
  // With a `gpu` that can decode the video exactly, frames stay there.
  Decoder(Demuxer& demuxer, AVBufferRef* gpu);

  static bool suits_gpu(const AVCodecParameters& codec);

  // The next frame in display order, valid until the next call. Null at the end.
  AVFrame* next();

  // After the demuxer has jumped.
  void restart();

  // The frame rate in the stream's own headers. Its numerator is 0 if they have none.
  [[nodiscard]] AVRational stated_rate() const { return context_->framerate; }

  // Damage is counted and passed over, as a player would.
  [[nodiscard]] int64_t damaged_frames() const { return damaged_frames_; }

 private:
  void send_packet();
  void count_failure(int result);

  Demuxer& demuxer_;
  AvPtr<AVCodecContext> context_;
  AvPtr<AVFrame> frame_ = own(av_frame_alloc());
  int64_t damaged_frames_ = 0;
  bool draining_ = false;
};

}  // namespace warpenc::media
