#include "media/read/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "media/read/exif.h"

namespace warpenc::media {
namespace {

// WebM keeps it beside the frames, where only libvpx looks.
bool has_separate_alpha(const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  return (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9) && tag(stream.metadata, "alpha_mode") == "1";
}

const AVCodec* find_decoder(const AVStream& stream, bool on_gpu) {
  const AVCodecID id = stream.codecpar->codec_id;
  if (has_separate_alpha(stream)) return avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  // Only libav's own decoders drive NVDEC, and for AV1 that is not the default one.
  return on_gpu ? avcodec_find_decoder_by_name(avcodec_get_name(id)) : avcodec_find_decoder(id);
}

}  // namespace

// These standards define every sample. Other layouts need the CPU's conversions anyway.
bool Decoder::suits_gpu(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const bool has_ten_bits = codec.format == AV_PIX_FMT_YUV420P10 && codec.codec_id != AV_CODEC_ID_H264;
  return av_match_name(avcodec_get_name(codec.codec_id), "h264,hevc,vp9,av1") != 0 &&
         (codec.format == AV_PIX_FMT_YUV420P || codec.format == AV_PIX_FMT_YUVJ420P || has_ten_bits) &&
         codec.field_order <= AV_FIELD_PROGRESSIVE && !has_separate_alpha(stream);
}

Decoder::Decoder(Demuxer& demuxer, AVBufferRef* gpu, int threads) : demuxer_(demuxer), gpu_(gpu), threads_(threads) {
  open(demuxer.video());
}

Decoder::~Decoder() {
  if (!loan_ || !context_ || damaged_frames_ > 0 || std::uncaught_exceptions() > 0) return;
  if (!loan_->is_worth_keeping(*context_)) return;
  try {
    empty();
    // After a real flush, libavcodec would not use H.264's again.
    if (has_past_ || context_->codec_id != AV_CODEC_ID_H264) loan_->give_back(std::move(context_));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is closed instead.
  }
}

void Decoder::open(const AVStream& stream) {
  AVBufferRef* gpu = suits_gpu(stream) ? gpu_ : nullptr;
  stream_ = &stream;
  draining_ = false;
  soft_flush_ = gpu != nullptr || threads_ == 1 ? SoftFlush::of(*stream.codecpar) : std::nullopt;
  loan_.reset();
  if (gpu != nullptr) context_ = loan_.emplace(stream, gpu).take();
  has_past_ = is_borrowed_ = loan_ && context_;
  if (is_borrowed_) {
    context_->pkt_timebase = stream.time_base;
  } else {
    make_context(stream, gpu);
  }
}

void Decoder::make_context(const AVStream& stream, AVBufferRef* gpu) {
  const std::string action =
      fmt::format("cannot decode the {} video of {}", avcodec_get_name(stream.codecpar->codec_id), demuxer_.name());
  const AVCodec* codec = find_decoder(stream, gpu != nullptr);
  if (codec == nullptr) {
    throw std::runtime_error(fmt::format("{}: this build of libavcodec has no decoder for {}", action,
                                         has_separate_alpha(stream) ? "its transparency, which needs libvpx" : "it"));
  }
  context_ = own(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(context_.get(), stream.codecpar), action);
  context_->pkt_timebase = stream.time_base;
  context_->thread_count = gpu != nullptr ? 1 : threads_;
  if (gpu != nullptr) context_->hw_device_ctx = allocated(av_buffer_ref(gpu));
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;  // Else a crop on the left is rounded down.
  check(avcodec_open2(context_.get(), codec, nullptr), action);
}

AVFrame* Decoder::next() {
  while (true) {
    const int result = avcodec_receive_frame(context_.get(), frame_.get());
    if (result >= 0) return accept_frame();
    if (result == AVERROR_EOF || (result == AVERROR(EAGAIN) && draining_)) {
      if (held_) {
        open(*held_->stream);
        continue;
      }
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
}

// libavcodec's own choice goes by all that the decoder has ever seen.
void Decoder::choose_time() {
  for (const auto& [clock, time] : {std::pair(&shown_, frame_->pts), {&decoded_, frame_->pkt_dts}}) {
    if (time != AV_NOPTS_VALUE && time <= std::exchange(clock->last, time)) ++clock->setbacks;
  }
  const bool trusts_pts = shown_.setbacks <= decoded_.setbacks || frame_->pkt_dts == AV_NOPTS_VALUE;
  frame_->best_effort_timestamp = trusts_pts && frame_->pts != AV_NOPTS_VALUE ? frame_->pts : frame_->pkt_dts;
}

AVFrame* Decoder::accept_frame() {
  if (loan_) loan_->watch(*frame_);
  if (soft_flush_) soft_flush_->note_frame();
  if (loan_ || soft_flush_) choose_time();
  if (frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0) ++damaged_frames_;
  // libavcodec crops a GPU frame only on the right and below.
  if (frame_->crop_left + frame_->crop_top > 0) frame_ = on_host(*frame_);
  refuse_dolby_colours(*frame_, *stream_, demuxer_.name());
  properties_.complete(*frame_, *stream_);
  return frame_.get();
}

void Decoder::empty() {
  av_frame_unref(frame_.get());
  int result = 0;
  while (soft_flush_ && (result >= 0 || (result == AVERROR(EAGAIN) && soft_flush_->push_out(*context_)))) {
    result = avcodec_receive_frame(context_.get(), frame_.get());
    if (result >= 0) soft_flush_->note_frame();
    av_frame_unref(frame_.get());
  }
  has_past_ = soft_flush_ && result == AVERROR(EAGAIN) && soft_flush_->has_worked();
  if (!has_past_) avcodec_flush_buffers(context_.get());
  if (soft_flush_) soft_flush_->reset();
}

void Decoder::restart() {
  empty();
  draining_ = false;
  damaged_frames_ = 0;
  shown_.last = decoded_.last = AV_NOPTS_VALUE;
}

void Decoder::begin_again(AVPacket& packet) {
  const bool is_borrowed = std::exchange(is_borrowed_, false);
  if (soft_flush_ && !soft_flush_->starts_afresh(packet))
    return is_borrowed ? make_context(*stream_, gpu_) : avcodec_flush_buffers(context_.get());
  const AVCodecParameters& codec = *stream_->codecpar;
  if (!is_borrowed || codec.extradata_size == 0) return;
  if (av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) return;
  std::copy_n(codec.extradata, codec.extradata_size,
              allocated(av_packet_new_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, codec.extradata_size)));
}

void Decoder::send_end() {
  if (soft_flush_ && !held_ && soft_flush_->push_out(*context_)) return;
  draining_ = true;
  if (soft_flush_ && !held_ && soft_flush_->has_worked()) return;
  if (const int result = avcodec_send_packet(context_.get(), nullptr); result < 0) count_failure(result);
}

void Decoder::send_packet() {
  if (soft_flush_ && soft_flush_->has_begun()) return send_end();
  std::optional<TrackPacket> packet = held_ ? std::exchange(held_, std::nullopt) : demuxer_.read_video();
  if (packet && packet->stream.get() != stream_ && packet->stream->codecpar->codec_id != stream_->codecpar->codec_id)
    held_ = std::exchange(packet, std::nullopt);
  if (!packet) return send_end();
  later_stream_ = packet->stream;
  stream_ = later_stream_.get();
  AVPacket& data = *packet->data;
  if (data.size == 0) return;  // A dropped frame, which the decoder would take for the end.
  add_exif_orientation(stream_->codecpar->codec_id, data);
  if (std::exchange(has_past_, false)) begin_again(data);
  if (soft_flush_) soft_flush_->note(data);
  if (const int result = avcodec_send_packet(context_.get(), &data); result < 0) count_failure(result);
}

void Decoder::count_failure(int result) {
  if (result == AVERROR(ENOMEM)) throw std::bad_alloc();
  if (result == AVERROR(ENOSYS)) check(result, "cannot decode " + demuxer_.name());
  ++damaged_frames_;
}

}  // namespace warpenc::media
