#include "media/write/track.h"

#include <fmt/core.h>

namespace warpenc::media {
namespace {

constexpr const char* kCannotCopy = "cannot copy a track";

AVStream& add_stream_like(AVFormatContext& context, const AVStream& input) {
  AVStream& stream = *allocated(avformat_new_stream(&context, nullptr));
  check(av_dict_copy(&stream.metadata, input.metadata, 0), kCannotCopy);
  stream.time_base = input.time_base;
  stream.disposition = input.disposition;
  return stream;
}

AVStream& add_copy(AVFormatContext& context, const AVStream& input) {
  AVStream& stream = add_stream_like(context, input);
  check(avcodec_parameters_copy(stream.codecpar, input.codecpar), kCannotCopy);
  stream.codecpar->codec_tag = 0;
  return stream;
}

// avformat_query_codec passes some tracks that the muxer then refuses, so a header is written to memory as a trial.
bool takes(const Container& container, const AVStream& input) {
  const auto trial = make_output_context(container);
  add_copy(*trial, input);
  check(avio_open_dyn_buf(&trial->pb), kCannotCopy);
  const bool taken = avformat_write_header(trial.get(), nullptr) >= 0;
  uint8_t* written = nullptr;
  avio_close_dyn_buf(trial->pb, &written);
  av_free(written);
  trial->pb = nullptr;
  take_libav_message();  // It must not be taken for the cause of a later failure.
  return taken;
}

bool may_copy(const Container& container, const AVStream& input) {
  const AVCodecParameters& codec = *input.codecpar;
  const char* name = avcodec_get_name(codec.codec_id);
  switch (codec.codec_type) {
    case AVMEDIA_TYPE_AUDIO:
      return (*container.audio == '\0' || av_match_name(name, container.audio) != 0) && takes(container, input);
    case AVMEDIA_TYPE_SUBTITLE:
      if (&container == &kMatroska) return codec.codec_id != AV_CODEC_ID_MOV_TEXT && takes(container, input);
      if (&container == &kTransportStream) return av_match_name(name, "dvb_subtitle,dvb_teletext") != 0;
      return container.is_mov_family() && codec.codec_id == AV_CODEC_ID_MOV_TEXT;
    default:
      return codec.codec_type == AVMEDIA_TYPE_ATTACHMENT && &container == &kMatroska && takes(container, input);
  }
}

class CopiedTrack final : public Track {
 public:
  CopiedTrack(AVStream& output, const AVStream& input, const Container& container) : Track(output) {
    // libavformat strips ADTS headers by itself, but not for a fragmented file.
    const bool adts = input.codecpar->codec_id == AV_CODEC_ID_AAC && input.codecpar->extradata_size == 0;
    AVBSFContext* filter = nullptr;
    check(av_bsf_list_parse_str(adts && container.is_mov_family() ? "aac_adtstoasc" : nullptr, &filter), kCannotCopy);
    filter_ = own(filter);
    filter->time_base_in = input.time_base;
    check(avcodec_parameters_copy(filter->par_in, input.codecpar), kCannotCopy);
    check(av_bsf_init(filter), kCannotCopy);
  }

  void write(AVPacket* packet, const Sink& sink) override {
    if (packet == nullptr || packet->size == 0) return;
    check(av_bsf_send_packet(filter_.get(), packet), kCannotCopy);
    if (av_bsf_receive_packet(filter_.get(), packet) < 0) return count_damage();
    sink(*packet, filter_->time_base_in);
  }

 private:
  AvPtr<AVBSFContext> filter_;
};

}  // namespace

AvPtr<AVFormatContext> make_output_context(const Container& container) {
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, container.libav_name, nullptr),
        fmt::format("this build of libavformat cannot write {}", container.title));
  context->flags |= AVFMT_FLAG_BITEXACT;                        // Else Matroska's identifiers are random.
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, before FFmpeg 6.
  return own(context);
}

AvPtr<AVCodecContext> open_track_decoder(const AVStream& input) {
  const AVCodec* codec = avcodec_find_decoder(input.codecpar->codec_id);
  if (codec == nullptr) return nullptr;
  auto decoder = own(avcodec_alloc_context3(codec));
  decoder->pkt_timebase = input.time_base;
  const bool opened = avcodec_parameters_to_context(decoder.get(), input.codecpar) >= 0 &&
                      avcodec_open2(decoder.get(), codec, nullptr) >= 0;
  return opened ? std::move(decoder) : nullptr;
}

AVStream& add_encoded_stream(AVFormatContext& context, const AVStream& input, const AVCodecContext& encoder) {
  AVStream& stream = add_stream_like(context, input);
  check(avcodec_parameters_from_context(stream.codecpar, &encoder), "cannot convert a track");
  stream.time_base = encoder.time_base;
  return stream;
}

std::unique_ptr<Track> add_track(AVFormatContext& context, const Container& container, const AVStream& input) {
  if (!container.only_codec.empty()) return nullptr;
  if (may_copy(container, input)) return std::make_unique<CopiedTrack>(add_copy(context, input), input, container);
  if (input.codecpar->codec_type == AVMEDIA_TYPE_AUDIO) return add_sound_track(context, container, input);
  const AVCodecDescriptor* codec = avcodec_descriptor_get(input.codecpar->codec_id);
  const bool is_text = codec != nullptr && (codec->props & AV_CODEC_PROP_TEXT_SUB) != 0;
  return is_text ? add_text_track(context, input, container.subtitles) : nullptr;
}

}  // namespace warpenc::media
