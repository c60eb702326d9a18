#include "media/read/survey.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace warpenc::media {
namespace {

// The formats that one sound track has had.
class SoundFormats {
 public:
  void note(const TrackPacket& packet) {
    constexpr int kMostTrials = 1000;
    const std::pair key(packet.stream->codecpar->codec_id, header_bits(packet));
    if (!first_packets_stream_) first_packets_stream_ = packet.stream;
    if (headers_.contains(key) || (packet.data->flags & AV_PKT_FLAG_CORRUPT) != 0 || ++trials_ > kMostTrials) return;
    auto decoder = open_track_decoder(*packet.stream);
    const auto frame = own(av_frame_alloc());
    if (!decoder || avcodec_send_packet(decoder.get(), packet.data.get()) < 0 ||
        avcodec_receive_frame(decoder.get(), frame.get()) < 0)
      return;
    headers_.insert(key);
    // Only AAC's channels are stated by the container alone.
    const int channels = decoder->ch_layout.nb_channels;
    formats_.emplace(key.first, decoder->sample_rate, key.first == AV_CODEC_ID_AAC ? channels : 0);
    if (!richest_ ||
        std::pair(channels, decoder->sample_rate) > std::pair(richest_->ch_layout.nb_channels, richest_->sample_rate))
      richest_ = std::move(decoder);
  }

  void describe(InputTrack& track) const {
    track.is_empty = !first_packets_stream_;
    track.changes_format = formats_.size() > 1;
    if (first_packets_stream_) track.stream = first_packets_stream_;
    if (!richest_) return;
    AVCodecParameters& codec = *track.stream->codecpar;
    codec.sample_rate = richest_->sample_rate;
    codec.frame_size = richest_->frame_size;
    check(av_channel_layout_copy(&codec.ch_layout, &richest_->ch_layout), "cannot describe a track");
  }

 private:
  // Those that give the rate and the channels, in the codecs whose every frame has them.
  static int header_bits(const TrackPacket& packet) {
    if (packet.data->size < 7) return 0;
    const uint8_t* header = packet.data->data;
    switch (packet.stream->codecpar->codec_id) {
      case AV_CODEC_ID_AAC:
        return packet.stream->codecpar->extradata_size > 0 ? 0 : (header[2] & 0xFD) << 8 | (header[3] & 0xC0);
      case AV_CODEC_ID_MP2:
      case AV_CODEC_ID_MP3:
        return header[1] << 8 | (header[2] & 0x0C) | static_cast<int>(header[3] >= 0xC0);
      case AV_CODEC_ID_AC3:
        return (header[4] & 0xC0) << 8 | (header[6] & 0xE0);
      default:
        return 0;
    }
  }

  StreamRef first_packets_stream_;
  int trials_ = 0;
  std::set<std::pair<AVCodecID, int>> headers_;
  std::set<std::tuple<AVCodecID, int, int>> formats_;
  AvPtr<AVCodecContext> richest_;
};

}  // namespace

bool needs_survey(const PacketReader& reader) {
  return reader.sections().is_file() && is_format(reader.context(), "mpegts,mpeg,flv");
}

Survey survey_file(const Input& input, Listener& listener) {
  constexpr int64_t kMargin = int64_t{10} * AV_TIME_BASE;
  constexpr int kSpareFrames = 100;
  PacketReader reader(input, listener);
  Survey survey;
  std::map<int, SoundFormats> sounds;
  std::optional<int64_t> start;
  int64_t wanted_packets = 0;  // Each field may be one.
  while (const auto packet = reader.read()) {
    const AVPacket& data = *packet->data;
    if (packet->stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) sounds[data.stream_index].note(*packet);
    if (data.stream_index != reader.video().index || data.dts == AV_NOPTS_VALUE) continue;
    const auto microseconds = [&](int64_t ticks) {
      return av_rescale_q(ticks, packet->stream->time_base, kMicroseconds);
    };
    if (!start) start = microseconds(data.dts);
    survey.video_length = std::max(survey.video_length, microseconds(data.dts + data.duration) - *start);
    if (survey.video_length > input.seek && ++wanted_packets / 2 - kSpareFrames > input.frames) break;
    if (input.duration && survey.video_length > input.seek + *input.duration + kMargin) break;
  }
  survey.tracks = reader.tracks();
  for (int number = 0; InputTrack & track : survey.tracks) {
    if (track.type() == AVMEDIA_TYPE_AUDIO && !track.is_foreign) sounds[number].describe(track);
    ++number;
  }
  return survey;
}

int64_t most_frames_in(const Input& input, int64_t enough, Listener& listener) {
  constexpr int kGenerosity = 4;
  PacketReader reader(input, listener);
  int64_t count = 0;
  while (const auto packet = reader.read()) {
    if (packet->data->stream_index != reader.video().index || ++count < enough) continue;
    return av_rescale(kGenerosity * count, reader.sections().bytes().size(), std::max<int64_t>(packet->data->pos, 1));
  }
  return count;
}

}  // namespace warpenc::media
