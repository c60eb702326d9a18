// FFmpeg's own MPEG-4 encoder, at its best settings.
#include "tests/benchmark/measure/contender.h"
#include "tests/benchmark/measure/libav.h"

extern "C" {
#include <libavutil/opt.h>
}

namespace warpenc::bench {
namespace {

constexpr const char* kBestSettings = "mbd=rd:flags=+mv4+qscale:trellis=2:cmp=2:subcmp=2:g=250:bf=2";

class FfmpegContender final : public Contender {
 public:
  FfmpegContender(const Clip& clip, const Options& options) : clip_(clip) {
    context_->width = clip.width;
    context_->height = clip.height;
    context_->pix_fmt = AV_PIX_FMT_YUV420P;
    context_->time_base = {clip.fps_den, clip.fps_num};
    context_->global_quality = FF_QP2LAMBDA * std::stoi(options.at("qp"));
    context_->thread_count = std::stoi(options.at("threads"));
    check(av_set_options_string(context_.get(), kBestSettings, "=", ":"), "take the settings");
    check(avcodec_open2(context_.get(), nullptr, nullptr), "open its MPEG-4 encoder");
  }

  void send(int frame, const PacketSink& sink) override {
    const auto input = own(av_frame_alloc(), av_frame_free);
    input->format = context_->pix_fmt;
    input->width = clip_.width;
    input->height = clip_.height;
    input->pts = frame;
    input->quality = context_->global_quality;
    for (int component = 0; component < 3; ++component) {
      const Plane plane = clip_.plane(frame, component);
      input->data[component] = const_cast<uint8_t*>(plane.data);
      input->linesize[component] = static_cast<int>(plane.pitch);
    }
    encode(input.get(), sink);
  }

  void finish(const PacketSink& sink) override { encode(nullptr, sink); }

  [[nodiscard]] Facts facts() const override {
    Facts facts;
    facts.version = LIBAVCODEC_IDENT;
    return facts;
  }

 private:
  void encode(const AVFrame* input, const PacketSink& sink) {
    const auto packet = own(av_packet_alloc(), av_packet_free);
    int status = avcodec_send_frame(context_.get(), input);
    while (status >= 0 && (status = avcodec_receive_packet(context_.get(), packet.get())) >= 0) {
      const uint8_t* statistics = av_packet_get_side_data(packet.get(), AV_PKT_DATA_QUALITY_STATS, nullptr);
      sink({.data = {packet->data, static_cast<size_t>(packet->size)},
            .frame = static_cast<int>(packet->pts),
            .type = av_get_picture_type_char(static_cast<AVPictureType>(statistics[4]))});
    }
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status, "encode");
  }

  const Clip& clip_;
  Owned<AVCodecContext> context_ =
      own(avcodec_alloc_context3(avcodec_find_encoder_by_name("mpeg4")), avcodec_free_context);
};

}  // namespace

std::unique_ptr<Contender> open_ffmpeg_mpeg4(const Clip& clip, const Options& options) {
  return std::make_unique<FfmpegContender>(clip, options);
}

}  // namespace warpenc::bench
