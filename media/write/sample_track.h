// Sound that a caller gives as samples. It becomes AAC, or PCM in AVI, whose players lack AAC.
#pragma once

#include <optional>

#include "media/base/filter_graph.h"
#include "media/write/muxer.h"
#include "media/write/sound_layout.h"

namespace warpenc::media {

class SampleTrack {
 public:
  // Adds its stream to a muxer that has not started.
  SampleTrack(Muxer& muxer, const Container& container, SoundPart part, int sample_rate);

  [[nodiscard]] int sample_rate() const { return encoder_->sample_rate; }

  // Of all the channels. The track takes its own.
  void write(const AVFrame& samples);

  // It ends at this time, and not with the encoder's padding.
  void finish(int64_t end, AVRational timebase);

 private:
  void filter(AVFrame* frame);
  void encode(const AVFrame* frame);

  Muxer& muxer_;
  SoundPart part_;
  AvPtr<AVCodecContext> encoder_;
  AVStream* stream_;
  std::optional<FilterGraph> graph_;
  int64_t end_ = INT64_MAX;
};

}  // namespace warpenc::media
