// Decodes a demuxer's video on libav's threads, or with NVDEC.
#pragma once

#include <cstdint>
#include <optional>

#include "media/base/libav.h"
#include "media/read/demuxer.h"
#include "media/read/frame_properties.h"

namespace warpenc::media {

class Decoder {
 public:
  // With a `gpu` that can decode the video exactly, frames stay there. `threads` is for the CPU, and 0 is one for each
  // core.
  Decoder(Demuxer& demuxer, AVBufferRef* gpu, int threads);

  static bool suits_gpu(const AVStream& stream);

  // The next frame in display order, valid until the next call. Null at the end.
  AVFrame* next();

  // After the demuxer has jumped.
  void restart();

  // The frame rate in the stream's own headers. Its numerator is 0 if they have none.
  [[nodiscard]] AVRational stated_rate() const { return context_->framerate; }

  // Damage is counted and passed over, as a player would.
  [[nodiscard]] int64_t damaged_frames() const { return damaged_frames_; }

 private:
  void open(const AVStream& stream);
  void send_packet();
  AVFrame* accept_frame();
  void count_failure(int result);

  Demuxer& demuxer_;
  AVBufferRef* gpu_;
  int threads_;
  const AVStream* stream_ = nullptr;  // That the last packet came from.
  StreamRef later_stream_;            // Keeps that alive, unless it is the first.
  std::optional<TrackPacket> held_;   // The first of another codec, while the frames before it are drained.
  FrameProperties properties_;
  AvPtr<AVCodecContext> context_;
  AvPtr<AVFrame> frame_ = own(av_frame_alloc());
  int64_t damaged_frames_ = 0;
  bool draining_ = false;
};

}  // namespace warpenc::media
