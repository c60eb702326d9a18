// Decodes a demuxer's video on libav's threads, or with NVDEC.
#pragma once

#include <cstdint>
#include <optional>

#include "media/base/libav.h"
#include "media/read/decoder_loan.h"
#include "media/read/demuxer.h"
#include "media/read/frame_properties.h"
#include "media/read/soft_flush.h"

namespace warpenc::media {

class Decoder {
 public:
  // With a `gpu` that can decode the video exactly, frames stay there. `threads` is for the CPU, and 0 is one for each
  // core.
  Decoder(Demuxer& demuxer, AVBufferRef* gpu, int threads);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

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
  // One of a frame's two kinds of time.
  struct Clock {
    int64_t last = AV_NOPTS_VALUE;
    int64_t setbacks = 0;
  };

  void open(const AVStream& stream);
  void make_context(const AVStream& stream, AVBufferRef* gpu);
  void send_packet();
  void send_end();
  void begin_again(AVPacket& packet);
  void choose_time();
  void empty();
  AVFrame* accept_frame();
  void count_failure(int result);

  Demuxer& demuxer_;
  AVBufferRef* gpu_;
  int threads_;
  const AVStream* stream_ = nullptr;  // That the last packet came from.
  StreamRef later_stream_;            // Keeps that alive, unless it is the first.
  std::optional<TrackPacket> held_;   // The first of another codec, while the frames before it are drained.
  FrameProperties properties_;
  std::optional<DecoderLoan> loan_;
  std::optional<SoftFlush> soft_flush_;
  AvPtr<AVCodecContext> context_;
  AvPtr<AVFrame> frame_ = own(av_frame_alloc());
  int64_t damaged_frames_ = 0;
  bool draining_ = false;
  bool is_borrowed_ = false;  // And yet to see a packet of this stream.
  bool has_past_ = false;     // It may still hold references from before the next packet.
  Clock shown_;
  Clock decoded_;
};

}  // namespace warpenc::media
