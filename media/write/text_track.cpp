#include "media/write/text_track.h"

#include <utility>

#include "media/write/output_streams.h"

namespace warpenc::media {
namespace {

class TextTrack final : public Track {
 public:
  TextTrack(AVStream& output, AvPtr<AVCodecContext> decoder, AvPtr<AVCodecContext> encoder)
      : Track(output), decoder_(std::move(decoder)), encoder_(std::move(encoder)) {}

  void write(const TrackPacket& given, const Sink& sink) override {
    constexpr int kRoomForStyles = 1 << 16;
    AVPacket* packet = given.data.get();
    AVSubtitle subtitle{};
    const std::unique_ptr<AVSubtitle, void (*)(AVSubtitle*)> owner(&subtitle, avsubtitle_free);
    int decoded = 0;
    if (avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, packet) < 0) return count_damage();
    if (decoded == 0 || subtitle.num_rects == 0) return;
    const auto text = own(av_packet_alloc());
    check(av_new_packet(text.get(), 2 * packet->size + kRoomForStyles), "cannot convert a subtitle");
    subtitle.start_display_time = 0;
    const int size = avcodec_encode_subtitle(encoder_.get(), text->data, text->size, &subtitle);
    if (size < 0) return count_damage();
    av_shrink_packet(text.get(), size);
    check(av_packet_copy_props(text.get(), packet), "cannot convert a subtitle");
    av_packet_free_side_data(text.get());
    sink(*text, decoder_->pkt_timebase);
  }

 private:
  AvPtr<AVCodecContext> decoder_;
  AvPtr<AVCodecContext> encoder_;
};

}  // namespace

std::unique_ptr<Track> add_text_track(AVFormatContext& context, const AVStream& input, AVCodecID codec) {
  const AVCodecDescriptor* kind = avcodec_descriptor_get(input.codecpar->codec_id);
  if (kind == nullptr || (kind->props & AV_CODEC_PROP_TEXT_SUB) == 0) return nullptr;
  const AVCodec* found = avcodec_find_encoder(codec);
  AvPtr<AVCodecContext> decoder = open_track_decoder(input);
  if (found == nullptr || !decoder || decoder->subtitle_header == nullptr) return nullptr;
  auto encoder = own(avcodec_alloc_context3(found));
  const auto* header = reinterpret_cast<const char*>(decoder->subtitle_header);
  encoder->subtitle_header = reinterpret_cast<uint8_t*>(allocated(av_strndup(header, decoder->subtitle_header_size)));
  encoder->subtitle_header_size = decoder->subtitle_header_size;
  encoder->time_base = {1, 1000};
  if (avcodec_open2(encoder.get(), found, nullptr) < 0) return nullptr;
  AVStream& output = add_encoded_stream(context, input, *encoder);
  return std::make_unique<TextTrack>(output, std::move(decoder), std::move(encoder));
}

}  // namespace warpenc::media
