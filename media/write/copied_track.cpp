#include "media/write/copied_track.h"

#include "media/write/output_streams.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotCopy = "cannot copy a track";

bool is_expected_in(const Container& container, const AVCodecParameters& codec) {
  const char* name = avcodec_get_name(codec.codec_id);
  switch (codec.codec_type) {
    case AVMEDIA_TYPE_AUDIO:
      return (*container.audio == '\0' || av_match_name(name, container.audio) != 0) && codec.ch_layout.nb_channels > 0;
    case AVMEDIA_TYPE_SUBTITLE:
      if (&container == &kTransportStream) return av_match_name(name, "dvb_subtitle,dvb_teletext") != 0;
      if (codec.codec_id == AV_CODEC_ID_EIA_608) return &container == &kMov;
      return codec.codec_id == AV_CODEC_ID_MOV_TEXT ? container.is_mov_family() : &container == &kMatroska;
    case AVMEDIA_TYPE_DATA:
      // A drone's or a broadcaster's metadata, and an action camera's telemetry.
      if (&container == &kTransportStream) return av_match_name(name, "klv,timed_id3") != 0;
      return container.is_mov_family() && codec.codec_tag == MKTAG('g', 'p', 'm', 'd');
    default:
      return codec.codec_type == AVMEDIA_TYPE_ATTACHMENT && &container == &kMatroska;
  }
}

class CopiedTrack final : public Track {
 public:
  CopiedTrack(AVStream& output, const AVStream& input, const Container& container) : Track(output) {
    // libavformat strips ADTS headers by itself, but not for a fragmented file.
    const bool adts = input.codecpar->codec_id == AV_CODEC_ID_AAC && input.codecpar->extradata_size == 0;
    const bool is_mp4 = container.is_mov_family() || container.is_ladder();
    AVBSFContext* filter = nullptr;
    check(av_bsf_list_parse_str(adts && is_mp4 ? "aac_adtstoasc" : nullptr, &filter), kCannotCopy);
    filter_ = own(filter);
    filter->time_base_in = input.time_base;
    check(avcodec_parameters_copy(filter->par_in, input.codecpar), kCannotCopy);
    check(av_bsf_init(filter), kCannotCopy);
  }

  [[nodiscard]] bool takes(const AVStream& input) const override {
    return input.codecpar->codec_id == output().codecpar->codec_id;
  }

  void write(const TrackPacket& packet, const Sink& sink) override {
    AVPacket* data = packet.data.get();
    if (data->size == 0) return;
    check(av_bsf_send_packet(filter_.get(), data), kCannotCopy);
    if (av_bsf_receive_packet(filter_.get(), data) < 0) return count_damage();
    sink(*data, packet.stream->time_base);
  }

 private:
  AvPtr<AVBSFContext> filter_;
};

}  // namespace

std::unique_ptr<Track> add_copied_track(AVFormatContext& context, const Container& container, const AVStream& input) {
  if (!is_expected_in(container, *input.codecpar) || !muxer_takes(container, input)) return nullptr;
  return std::make_unique<CopiedTrack>(add_copied_stream(context, input), input, container);
}

}  // namespace warpenc::media
