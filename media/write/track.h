// The input's audio and subtitles on their way into the output.
#pragma once

#include <functional>
#include <memory>

#include "media/base/container.h"

namespace warpenc::media {

class Track {
 public:
  // Takes a packet with the time base of its timestamps.
  using Sink = std::function<void(AVPacket&, AVRational)>;

  explicit Track(AVStream& output) : output_(output) {}
  virtual ~Track() = default;

  [[nodiscard]] const AVStream& output() const { return output_; }
  [[nodiscard]] int64_t damaged_packets() const { return damaged_packets_; }

  // The packet is in the time base of the input's stream. Null ends the track.
  virtual void write(AVPacket* packet, const Sink& sink) = 0;

 protected:
  void count_damage() { ++damaged_packets_; }

 private:
  AVStream& output_;
  int64_t damaged_packets_ = 0;
};

// Adds a stream that is a copy of `input`, or else a conversion. Null if the container has no place for it.
std::unique_ptr<Track> add_track(AVFormatContext& context, const Container& container, const AVStream& input);

// The two conversions. Each is null if libav has no codec for it.
std::unique_ptr<Track> add_sound_track(AVFormatContext& context, const Container& container, const AVStream& input);
std::unique_ptr<Track> add_text_track(AVFormatContext& context, const AVStream& input, AVCodecID codec);

// What those share.
AvPtr<AVCodecContext> open_track_decoder(const AVStream& input);
AVStream& add_encoded_stream(AVFormatContext& context, const AVStream& input, const AVCodecContext& encoder);

AvPtr<AVFormatContext> make_output_context(const Container& container);

}  // namespace warpenc::media
