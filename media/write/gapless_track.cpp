#include "media/write/gapless_track.h"

#include <algorithm>
#include <utility>

#include "media/base/container.h"
#include "media/write/output_streams.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotPad = "cannot make silence";
// A drift of less than 1/32 s is the rounding of timestamps.
constexpr int kTolerancesInASecond = 32;

bool is_pcm(const AVCodecParameters& codec) { return av_get_exact_bits_per_sample(codec.codec_id) > 0; }

// One packet of it, with its duration in samples. Null if libav has no encoder that takes the format.
AvPtr<AVPacket> encode_silence(const AVCodecParameters& codec) {
  constexpr int kPcmSamples = 64;
  constexpr int kMostFramesOfDelay = 8;
  const AVCodec* found = avcodec_find_encoder(codec.codec_id);
  if (found == nullptr) return nullptr;
  const auto encoder = own(avcodec_alloc_context3(found));
  check(av_channel_layout_copy(&encoder->ch_layout, &codec.ch_layout), kCannotPad);
  if (codec.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC && !is_pcm(codec))
    av_channel_layout_default(&encoder->ch_layout, codec.ch_layout.nb_channels);
  encoder->sample_rate = codec.sample_rate;
  encoder->bit_rate = codec.bit_rate;
  encoder->time_base = {1, codec.sample_rate};
  const bool takes_floats = codec.codec_id == AV_CODEC_ID_AC3 || codec.codec_id == AV_CODEC_ID_MP3;
  encoder->sample_fmt = takes_floats                           ? AV_SAMPLE_FMT_FLTP
                        : codec.codec_id == AV_CODEC_ID_PCM_U8 ? AV_SAMPLE_FMT_U8
                                                               : AV_SAMPLE_FMT_S16;
  av_opt_set(encoder.get(), "reservoir", "0", AV_OPT_SEARCH_CHILDREN);  // An MP3 frame must stand alone.
  if (avcodec_open2(encoder.get(), found, nullptr) < 0) return nullptr;

  const auto frame = own(av_frame_alloc());
  frame->format = encoder->sample_fmt;
  frame->nb_samples = encoder->frame_size > 0 ? encoder->frame_size : kPcmSamples;
  check(av_channel_layout_copy(&frame->ch_layout, &encoder->ch_layout), kCannotPad);
  check(av_frame_get_buffer(frame.get(), 0), kCannotPad);
  av_samples_set_silence(frame->extended_data, 0, frame->nb_samples, frame->ch_layout.nb_channels, encoder->sample_fmt);
  auto packet = own(av_packet_alloc());
  for (int index = 0; index < kMostFramesOfDelay; ++index) {
    frame->pts = index * frame->nb_samples;
    check(avcodec_send_frame(encoder.get(), frame.get()), kCannotPad);
    if (avcodec_receive_packet(encoder.get(), packet.get()) < 0) continue;
    av_packet_free_side_data(packet.get());
    packet->duration = frame->nb_samples;
    return packet;
  }
  return nullptr;
}

class GaplessTrack final : public Track {
 public:
  GaplessTrack(AVStream& output, AvPtr<AVPacket> silence)
      : Track(output), codec_(*output.codecpar), sample_{1, codec_.sample_rate}, silence_(std::move(silence)) {}

  [[nodiscard]] bool takes(const AVStream& input) const override { return input.codecpar->codec_id == codec_.codec_id; }

  void write(const TrackPacket& packet, const Sink& sink) override {
    AVPacket& data = *packet.data;
    if (data.size == 0) return;
    const int64_t gap = av_rescale_q(data.pts, packet.stream->time_base, sample_) - position_;
    const int samples = av_get_audio_frame_duration2(&codec_, data.size);
    data.duration = samples > 0 ? samples : av_rescale_q(data.duration, packet.stream->time_base, sample_);
    const int64_t step = silence_->duration;
    const int64_t tolerance = position_ == 0 ? 0 : std::max<int64_t>(step, sample_.den / kTolerancesInASecond);
    if (gap > tolerance) {
      for (int64_t count = (gap + step / 2) / step; count > 0; --count)
        append(*own(av_packet_clone(silence_.get())), sink);
    } else if (gap < -tolerance && !shorten(data, -gap)) {
      return;
    }
    append(data, sink);
  }

 private:
  // False if it is better dropped. Only PCM can lose a part.
  bool shorten(AVPacket& packet, int64_t samples) const {
    if (!is_pcm(codec_)) return 2 * samples < packet.duration;
    if (samples >= packet.duration) return false;
    const int64_t bytes = samples * (packet.size / packet.duration);
    packet.data += bytes;
    packet.size -= static_cast<int>(bytes);
    packet.duration -= samples;
    return true;
  }

  void append(AVPacket& packet, const Sink& sink) {
    packet.pts = packet.dts = position_;
    position_ += packet.duration;
    sink(packet, sample_);
  }

  AVCodecParameters& codec_;
  AVRational sample_;
  AvPtr<AVPacket> silence_;
  int64_t position_ = 0;  // In samples.
};

}  // namespace

std::unique_ptr<Track> add_gapless_track(AVFormatContext& context, const AVStream& input) {
  const AVCodecParameters& codec = *input.codecpar;
  if (av_match_name(avcodec_get_name(codec.codec_id), kAvi.audio) == 0 || codec.sample_rate <= 0) return nullptr;
  auto silence = encode_silence(codec);
  if (!silence || !muxer_takes(kAvi, input)) return nullptr;
  return std::make_unique<GaplessTrack>(add_copied_stream(context, input), std::move(silence));
}

}  // namespace warpenc::media
