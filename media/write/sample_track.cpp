#include "media/write/sample_track.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "media/write/sound_track.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotEncodeSamples = "cannot encode the sound";
constexpr int kPcmPacketSamples = 1024;

AvPtr<AVCodecContext> open_sample_encoder(const Container& container, const char* layout, int rate) {
  const char* name = &container == &kAvi ? "pcm_s16le" : "aac";
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) throw std::runtime_error(fmt::format("this build of libavcodec cannot encode {}", name));
  if (codec->id == AV_CODEC_ID_AAC) return open_sound_encoder(*codec, layout, rate);
  auto encoder = own(avcodec_alloc_context3(codec));
  check(av_channel_layout_from_string(&encoder->ch_layout, layout), kCannotEncodeSamples);
  encoder->sample_rate = rate;
  encoder->sample_fmt = AV_SAMPLE_FMT_S16;
  encoder->time_base = {1, rate};
  check(avcodec_open2(encoder.get(), codec, nullptr), kCannotEncodeSamples);
  return encoder;
}

}  // namespace

SampleTrack::SampleTrack(Muxer& muxer, const Container& container, SoundPart part, int sample_rate)
    : muxer_(muxer),
      part_(part),
      encoder_(open_sample_encoder(container, part.layout, sample_rate)),
      stream_(allocated(avformat_new_stream(&muxer.context(), nullptr))) {
  check(avcodec_parameters_from_context(stream_->codecpar, encoder_.get()), kCannotEncodeSamples);
  stream_->time_base = encoder_->time_base;
  if (part.first_channel.value_or(0) == 0) stream_->disposition = AV_DISPOSITION_DEFAULT;
}

void SampleTrack::write(const AVFrame& samples) {
  const auto frame = take_part(samples, part_);
  if (!graph_) {
    graph_.emplace(*frame, AVRational{1, samples.sample_rate},
                   fmt::format("aresample={0},aformat={1}:{0}:{2},asettb=1/{0},asetnsamples={3}:p=0", sample_rate(),
                               av_get_sample_fmt_name(encoder_->sample_fmt), part_.layout,
                               encoder_->frame_size > 0 ? encoder_->frame_size : kPcmPacketSamples));
  }
  filter(frame.get());
}

void SampleTrack::finish(int64_t end, AVRational timebase) {
  end_ = av_rescale_q_rnd(end, timebase, encoder_->time_base, AV_ROUND_DOWN);
  if (graph_) filter(nullptr);
  encode(nullptr);
}

void SampleTrack::filter(AVFrame* frame) {
  graph_->push(frame);
  while (const auto filtered = graph_->pull()) encode(filtered.get());
}

void SampleTrack::encode(const AVFrame* frame) {
  check(avcodec_send_frame(encoder_.get(), frame), kCannotEncodeSamples);
  const auto packet = own(av_packet_alloc());
  int result = 0;
  while ((result = avcodec_receive_packet(encoder_.get(), packet.get())) >= 0) {
    if (packet->pts >= end_) continue;
    packet->duration = std::min(packet->pts + packet->duration, end_) - packet->pts;
    muxer_.write_packet(*packet, encoder_->time_base, *stream_);
  }
  if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) check(result, kCannotEncodeSamples);
}

}  // namespace warpenc::media
