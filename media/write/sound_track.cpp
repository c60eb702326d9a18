#include "media/write/sound_track.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "media/base/filter_graph.h"
#include "media/write/output_streams.h"
#include "media/write/sound_layout.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotEncode = "cannot encode the sound";
constexpr int kChannelBitrate = 96000;
constexpr std::array kRates{8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000};
constexpr int kLeastAc3Rate = 32000;
constexpr int kMostAc3Channels = 6;

class SoundTrack final : public Track {
 public:
  SoundTrack(AVStream& output, AvPtr<AVCodecContext> encoder, SoundPart part, bool from_zero)
      : Track(output), encoder_(std::move(encoder)), part_(part), from_zero_(from_zero) {}

  void write(const TrackPacket& packet, const Sink& sink) override {
    if (packet.data->size == 0) return;
    if (packet.stream != input_) {
      if (decoder_) decode(nullptr, sink);
      input_ = packet.stream;
      decoder_ = open_track_decoder(*input_);
    }
    decoder_ ? decode(packet.data.get(), sink) : count_damage();
  }

  void finish(const Sink& sink) override {
    if (decoder_) decode(nullptr, sink);
    if (graph_) filter(nullptr, sink);
    encode(nullptr, sink);
  }

 private:
  // Gaps in the timestamps become silence, as does the time since the last sound where the output has no timestamps.
  [[nodiscard]] std::string filters() const {
    const std::string start =
        from_zero_ ? fmt::format(":first_pts={}", av_rescale(std::max<int64_t>(next_pts_, 0), decoder_->sample_rate,
                                                             encoder_->sample_rate))
                   : "";
    return fmt::format("aresample={0}:async=1:min_hard_comp=0.03{3},aformat=fltp:{0}:{1},asettb=1/{0},asetnsamples={2}",
                       encoder_->sample_rate, part_.layout, encoder_->frame_size, start);
  }

  void decode(const AVPacket* packet, const Sink& sink) {
    if (avcodec_send_packet(decoder_.get(), packet) < 0) count_damage();
    const auto decoded = own(av_frame_alloc());
    while (avcodec_receive_frame(decoder_.get(), decoded.get()) >= 0) {
      const auto frame = take_part(*decoded, part_);
      if (graph_ && !graph_->takes(*frame)) filter(nullptr, sink);
      if (!graph_) graph_.emplace(*frame, decoder_->pkt_timebase, filters());
      filter(frame.get(), sink);
    }
  }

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

  StreamRef input_;
  AvPtr<AVCodecContext> decoder_;
  AvPtr<AVCodecContext> encoder_;
  SoundPart part_;
  bool from_zero_;
  std::optional<FilterGraph> graph_;
  int64_t next_pts_ = INT64_MIN;
};

}  // namespace

AvPtr<AVCodecContext> open_sound_encoder(const AVCodec& codec, const char* layout, int rate) {
  const bool is_aac = codec.id == AV_CODEC_ID_AAC;
  auto encoder = own(avcodec_alloc_context3(&codec));
  check(av_channel_layout_from_string(&encoder->ch_layout, layout), kCannotEncode);
  rate = rate > 0 ? std::max(rate, is_aac ? 0 : kLeastAc3Rate) : kRates.back();
  encoder->sample_rate = *std::lower_bound(kRates.begin(), kRates.end() - 1, rate);
  encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder->time_base = {1, encoder->sample_rate};
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
  if (is_aac) {
    encoder->bit_rate = int64_t{encoder->ch_layout.nb_channels} * std::min(kChannelBitrate, 3 * encoder->sample_rate);
    // As good at this rate, and keeps up.
    check(av_opt_set(encoder->priv_data, "aac_coder", "fast", 0), kCannotEncode);
  }
  check(avcodec_open2(encoder.get(), &codec, nullptr), kCannotEncode);
  return encoder;
}

std::vector<std::unique_ptr<Track>> add_sound_tracks(AVFormatContext& context, const Container& container,
                                                     const AVStream& input) {
  const bool avi = &container == &kAvi;
  const AVCodec* codec = avcodec_find_encoder_by_name(avi ? "ac3" : "aac");
  std::vector<std::unique_ptr<Track>> tracks;
  if (codec == nullptr || !open_track_decoder(input)) return tracks;
  for (const SoundPart& part : plan_sound(input.codecpar->ch_layout, avi ? kMostAc3Channels : INT_MAX)) {
    auto encoder = open_sound_encoder(*codec, part.layout, input.codecpar->sample_rate);
    AVStream& output = add_encoded_stream(context, input, *encoder);
    // A transport stream has neither titles nor a default track.
    if (const auto first = part.first_channel; first && &container != &kTransportStream) {
      const std::string title = encoder->ch_layout.nb_channels == 1
                                    ? fmt::format("Channel {}", *first + 1)
                                    : fmt::format("Channels {} and {}", *first + 1, *first + 2);
      check(av_dict_set(&output.metadata, "title", title.c_str(), 0), kCannotEncode);
      if (*first > 0) output.disposition &= ~AV_DISPOSITION_DEFAULT;
    }
    tracks.push_back(std::make_unique<SoundTrack>(output, std::move(encoder), part, /*from_zero=*/avi));
  }
  return tracks;
}

}  // namespace warpenc::media
