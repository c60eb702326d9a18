#include "media/write/cover_art.h"

#include <utility>

#include "media/write/output_streams.h"
#include "media/write/tags.h"

namespace warpenc::media {
namespace {

// The input has it in its header. MP4's muxer takes it as a packet, and Matroska's as an attachment.
class CoverArt final : public Track {
 public:
  CoverArt(AVStream& output, AvPtr<AVPacket> picture) : Track(output), picture_(std::move(picture)) {}

  void start(const Sink& sink) override {
    if (!picture_) return;
    picture_->pts = picture_->dts = 0;
    sink(*picture_, output().time_base);
  }

  void write(const TrackPacket& /*packet*/, const Sink& /*sink*/) override { count_damage(); }

 private:
  AvPtr<AVPacket> picture_;
};

AVStream& attach(AVFormatContext& context, const AVStream& input) {
  const bool is_png = input.codecpar->codec_id == AV_CODEC_ID_PNG;
  AVStream& stream = *allocated(avformat_new_stream(&context, nullptr));
  stream.codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
  set_extradata(*stream.codecpar, {input.attached_pic.data, static_cast<size_t>(input.attached_pic.size)});
  copy_track_tags(input, stream);
  for (const auto& [key, value] :
       {std::pair("filename", is_png ? "cover.png" : "cover.jpg"), {"mimetype", is_png ? "image/png" : "image/jpeg"}})
    check(av_dict_set(&stream.metadata, key, value, AV_DICT_DONT_OVERWRITE), "cannot copy the cover art");
  return stream;
}

}  // namespace

std::unique_ptr<Track> add_cover_art(AVFormatContext& context, const Container& container, const AVStream& input) {
  const AVCodecParameters& codec = *input.codecpar;
  if ((codec.codec_id != AV_CODEC_ID_PNG && codec.codec_id != AV_CODEC_ID_MJPEG) || input.attached_pic.size == 0)
    return nullptr;
  if (&container == &kMatroska) return std::make_unique<CoverArt>(attach(context, input), nullptr);
  // It is one of MP4's fixed list of tags.
  if (!container.is_mov_family() || &container == &kMov || needs_free_keys(container, context) || codec.width == 0)
    return nullptr;
  return std::make_unique<CoverArt>(add_copied_stream(context, input), own(av_packet_clone(&input.attached_pic)));
}

}  // namespace warpenc::media
