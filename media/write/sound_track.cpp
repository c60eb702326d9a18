// Sound that the container cannot take, as AAC. In AVI it becomes AC-3, which the players of such files know.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "media/base/filter_graph.h"
#include "media/write/track.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotEncode = "cannot encode the sound";
constexpr int kChannelBitrate = 96000;
constexpr std::array kRates{8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000};
// AAC's own configurations, by the number of channels. Players know no others.
constexpr std::array kLayouts{"mono", "stereo", "3.0", "4.0", "5.0", "5.1", "7.1", "7.1"};
constexpr int kLeastAc3Rate = 32000;
constexpr int kMostAc3Channels = 6;

class SoundTrack final : public Track {
 public:
  SoundTrack(AVStream& output, AvPtr<AVCodecContext> decoder, AvPtr<AVCodecContext> encoder, const char* layout,
             bool from_zero)
      : Track(output),
        decoder_(std::move(decoder)),
        encoder_(std::move(encoder)),
        // Gaps in the timestamps become silence.
        filters_(fmt::format("aresample={0}:async=1{3},aformat=fltp:{0}:{1},asettb=1/{0},asetnsamples={2}",
                             encoder_->sample_rate, layout, encoder_->frame_size, from_zero ? ":first_pts=0" : "")) {}

  void write(AVPacket* packet, const Sink& sink) override {
    if (packet != nullptr && packet->size == 0) return;
    if (avcodec_send_packet(decoder_.get(), packet) < 0) count_damage();
    const auto frame = own(av_frame_alloc());
    while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
      if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
      if (graph_ && !graph_->takes(*frame)) filter(nullptr, sink);
      if (!graph_) graph_.emplace(*frame, decoder_->pkt_timebase, filters_);
      filter(frame.get(), sink);
    }
    if (packet != nullptr) return;
    if (graph_) filter(nullptr, sink);
    encode(nullptr, sink);
  }

 private:
  void filter(AVFrame* frame, const Sink& sink) {
    graph_->push(frame);
    while (const auto filtered = graph_->pull()) encode(filtered.get(), sink);
    if (frame == nullptr) graph_.reset();
  }

  void encode(AVFrame* frame, const Sink& sink) {
    if (frame != nullptr) {
      frame->pts = std::max(frame->pts, next_pts_);
      next_pts_ = frame->pts + frame->nb_samples;
    }
    check(avcodec_send_frame(encoder_.get(), frame), kCannotEncode);
    const auto packet = own(av_packet_alloc());
    int result = 0;
    while ((result = avcodec_receive_packet(encoder_.get(), packet.get())) >= 0) sink(*packet, encoder_->time_base);
    if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) check(result, kCannotEncode);
  }

  AvPtr<AVCodecContext> decoder_;
  AvPtr<AVCodecContext> encoder_;
  std::string filters_;
  std::optional<FilterGraph> graph_;
  int64_t next_pts_ = INT64_MIN;
};

}  // namespace

std::unique_ptr<Track> add_sound_track(AVFormatContext& context, const Container& container, const AVStream& input) {
  const bool avi = &container == &kAvi;
  const AVCodec* codec = avcodec_find_encoder_by_name(avi ? "ac3" : "aac");
  AvPtr<AVCodecContext> decoder = open_track_decoder(input);
  const int channels = std::min(input.codecpar->ch_layout.nb_channels, avi ? kMostAc3Channels : INT_MAX);
  const int rate = std::max(input.codecpar->sample_rate, avi ? kLeastAc3Rate : 0);
  if (codec == nullptr || !decoder || channels < 1 || channels > std::ssize(kLayouts)) return nullptr;
  auto encoder = own(avcodec_alloc_context3(codec));
  const char* layout = kLayouts[channels - 1];
  check(av_channel_layout_from_string(&encoder->ch_layout, layout), kCannotEncode);
  encoder->sample_rate = *std::lower_bound(kRates.begin(), kRates.end() - 1, rate);
  encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder->time_base = {1, encoder->sample_rate};
  if (!avi) encoder->bit_rate = int64_t{channels} * std::min(kChannelBitrate, 3 * encoder->sample_rate);
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
  // As good at this rate, and keeps up.
  if (!avi) check(av_opt_set(encoder->priv_data, "aac_coder", "fast", 0), kCannotEncode);
  check(avcodec_open2(encoder.get(), codec, nullptr), kCannotEncode);
  AVStream& output = add_encoded_stream(context, input, *encoder);
  // AVI has no timestamps, so sound that starts late needs silence before it.
  return std::make_unique<SoundTrack>(output, std::move(decoder), std::move(encoder), layout, avi);
}

}  // namespace warpenc::media
