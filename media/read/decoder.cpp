#include "media/read/decoder.h"

#include <fmt/core.h>

#include <stdexcept>

namespace warpenc::media {

// These standards define every sample. Other layouts need the CPU's conversions anyway.
bool Decoder::suits_gpu(const AVCodecParameters& codec) {
  return av_match_name(avcodec_get_name(codec.codec_id), "h264,hevc,vp9,av1") != 0 &&
         (codec.format == AV_PIX_FMT_YUV420P || codec.format == AV_PIX_FMT_YUVJ420P) &&
         codec.field_order <= AV_FIELD_PROGRESSIVE;
}

Decoder::Decoder(Demuxer& demuxer, AVBufferRef* gpu) : demuxer_(demuxer) {
  const AVStream& stream = demuxer.video();
  const std::string action =
      fmt::format("cannot decode the {} video of {}", avcodec_get_name(stream.codecpar->codec_id), demuxer.name());
  const AVCodecID id = stream.codecpar->codec_id;
  // Only libav's own decoders drive NVDEC, and for AV1 that is not the default one.
  const AVCodec* codec = gpu != nullptr ? avcodec_find_decoder_by_name(avcodec_get_name(id)) : avcodec_find_decoder(id);
  if (codec == nullptr) throw std::runtime_error(action + ": this build of libavcodec has no decoder for it");
  context_ = own(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(context_.get(), stream.codecpar), action);
  context_->pkt_timebase = stream.time_base;
  context_->thread_count = gpu != nullptr ? 1 : 0;  // 0 is one for each core.
  if (gpu != nullptr) context_->hw_device_ctx = allocated(av_buffer_ref(gpu));
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Else a crop on the left is rounded down.
  check(avcodec_open2(context_.get(), codec, nullptr), action);
}

AVFrame* Decoder::next() {
  while (true) {
    const int result = avcodec_receive_frame(context_.get(), frame_.get());
    if (result >= 0) break;
    if (result == AVERROR_EOF || (result == AVERROR(EAGAIN) && draining_)) {
      // Not sooner: the threads read ahead, past the last frame that may be wanted.
      demuxer_.check_whole();
      return nullptr;
    }
    if (result == AVERROR(EAGAIN)) {
      send_packet();
    } else {
      count_failure(result);
    }
  }
  if (frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0) ++damaged_frames_;
  // libavcodec crops a GPU frame only on the right and below.
  if (frame_->crop_left + frame_->crop_top > 0) frame_ = on_host(*frame_);
  return frame_.get();
}

void Decoder::restart() {
  avcodec_flush_buffers(context_.get());
  draining_ = false;
  damaged_frames_ = 0;
}

void Decoder::send_packet() {
  const auto packet = demuxer_.read_video();
  draining_ = !packet;
  if (packet && packet->size == 0) return;  // A dropped frame, which the decoder would take for the end.
  const int result = avcodec_send_packet(context_.get(), packet.get());
  if (result < 0) count_failure(result);
}

void Decoder::count_failure(int result) {
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (result == AVERROR(ENOSYS)) check(result, "cannot decode " + demuxer_.name());
  ++damaged_frames_;
}

}  // namespace warpenc::media
