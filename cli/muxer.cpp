#include "cli/muxer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace warpenc::cli {
namespace {

AvPtr<AVFormatContext> make_context(const Container& container) {
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, container.libav_name, nullptr),
        fmt::format("this build of libavformat cannot write {}", container.title));
  context->flags |= AVFMT_FLAG_BITEXACT;                        // Else Matroska's identifiers are random.
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, before FFmpeg 6.
  return own(context);
}

AVStream& add_copy(AVFormatContext& context, const AVStream& input) {
  AVStream& stream = *allocated(avformat_new_stream(&context, nullptr));
  check(avcodec_parameters_copy(stream.codecpar, input.codecpar), "cannot copy a track");
  check(av_dict_copy(&stream.metadata, input.metadata, 0), "cannot copy a track");
  stream.codecpar->codec_tag = 0;
  stream.time_base = input.time_base;
  stream.disposition = input.disposition;
  return stream;
}

// avformat_query_codec passes some tracks that the muxer then refuses, so a header is written to memory as a trial.
bool takes(const Container& container, const AVStream& input) {
  const auto trial = make_context(container);
  if (trial->oformat->audio_codec == AV_CODEC_ID_NONE) return false;
  add_copy(*trial, input);
  check(avio_open_dyn_buf(&trial->pb), "cannot copy a track");
  const bool taken = avformat_write_header(trial.get(), nullptr) >= 0;
  uint8_t* written = nullptr;
  avio_close_dyn_buf(trial->pb, &written);
  av_free(written);
  trial->pb = nullptr;
  take_libav_message();  // It must not be taken for the cause of a later failure.
  return taken;
}

std::string track_name(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const char* kind = av_get_media_type_string(codec.codec_type);
  if ((stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) kind = "cover art";
  const std::string name = fmt::format("{} track {}", kind != nullptr ? kind : "unknown", stream.index);
  return codec.codec_id == AV_CODEC_ID_NONE ? name : fmt::format("{} ({})", name, avcodec_get_name(codec.codec_id));
}

bool is_turned(const SideData& data) {
  std::array<int32_t, 9> matrix{};
  if (data.type != AV_PKT_DATA_DISPLAYMATRIX || data.bytes.size() < sizeof(matrix)) return false;
  std::memcpy(matrix.data(), data.bytes.data(), sizeof(matrix));
  return matrix[0] <= 0 || matrix[1] != 0 || matrix[4] <= 0;
}

}  // namespace

Muxer::Muxer(const OutputFile& file, const Container& container, const VideoFormat& format,
             const warpenc_stream_info& info, Console& console)
    : container_(container),
      console_(console),
      path_(file.path_to_write()),
      action_(fmt::format("cannot write '{}'", file.name())),
      timebase_(format.timebase),
      context_(make_context(container)) {
  add_video(format, info);
  const bool keeps_rotation = &container == &kMp4 || (&container == &kMatroska && kMatroskaKeepsRotation);
  if (!keeps_rotation && std::any_of(format.side_data.begin(), format.side_data.end(), is_turned)) {
    console.notice(fmt::format("the input's rotation is lost in {}; MP4 keeps it", container.title));
  }
}

void Muxer::add_video(const VideoFormat& format, const warpenc_stream_info& info) {
  video_ = allocated(avformat_new_stream(context_.get(), nullptr));
  video_->time_base = format.timebase;
  video_->avg_frame_rate = format.fps;
  video_->disposition = AV_DISPOSITION_DEFAULT;
  AVCodecParameters& codec = *video_->codecpar;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = AV_CODEC_ID_H264;
  codec.format = AV_PIX_FMT_YUV420P;
  codec.width = format.width;
  codec.height = format.height;
  codec.profile = info.profile;
  codec.level = info.level;
  codec.video_delay = info.reorder_depth;
  codec.field_order = AV_FIELD_PROGRESSIVE;
  // Matroska reads the one and MP4 the other.
  video_->sample_aspect_ratio = codec.sample_aspect_ratio = format.sample_aspect;
  codec.color_primaries = format.colour.primaries;
  codec.color_trc = format.colour.transfer;
  codec.color_space = format.colour.matrix;
  codec.color_range = format.colour.range;
  codec.chroma_location = format.colour.chroma_location;
  // Annex B, like the packets. The muxers convert both.
  codec.extradata = static_cast<uint8_t*>(allocated(av_mallocz(info.headers_size + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(info.headers_size);
  std::copy_n(info.headers, info.headers_size, codec.extradata);
  for (const SideData& data : format.side_data) add_side_data(*video_, data.type, data.bytes);
}

void Muxer::copy_tracks(Demuxer& demuxer, bool audio) {
  demuxer_ = &demuxer;
  std::vector<std::string> left_out;
  for (const AVStream* stream : demuxer.streams()) {
    if (stream == &demuxer.video()) continue;
    const bool is_audio = stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    if (is_audio && audio && takes(container_, *stream)) {
      audio_[stream->index] = &add_copy(*context_, *stream);
      continue;
    }
    demuxer.drop_track(*stream);
    if (audio || !is_audio) left_out.push_back(track_name(*stream));
  }
  if (left_out.empty()) return;
  console_.notice(fmt::format("left out of the {} file: {}", container_.title, fmt::join(left_out, ", ")));
}

void Muxer::start() {
  // MP4's muxer opens the file again by this name, to move the index to the front.
  context_->url = allocated(av_strdup(file_url(path_).c_str()));
  check(avio_open(&context_->pb, context_->url, AVIO_FLAG_WRITE), action_);
  if (&container_ == &kMp4 && !is_device_or_pipe(path_)) {
    check(av_opt_set(context_->priv_data, "movflags", "+faststart", 0), action_);
  }
  check(avformat_write_header(context_.get(), nullptr), action_);
}

void Muxer::write(const warpenc_packet& packet) {
  // Audio is held back until the video of its time leaves the encoder, however long that takes.
  write_audio(av_rescale_q(packet.dts, timebase_, kMicroseconds));
  check(av_new_packet(packet_.get(), static_cast<int>(packet.size)), action_);
  std::copy_n(packet.data, packet.size, packet_->data);
  packet_->pts = packet.pts;
  packet_->dts = packet.dts;
  packet_->duration = packet.duration;
  packet_->flags = (packet.keyframe ? AV_PKT_FLAG_KEY : 0) | (packet.disposable ? AV_PKT_FLAG_DISPOSABLE : 0);
  video_end_ = std::max(video_end_, packet.pts + packet.duration);
  write_packet(*packet_, timebase_, *video_);
}

void Muxer::write_audio(int64_t until) {
  if (demuxer_ == nullptr) return;
  while (const auto packet = demuxer_->take_audio(until)) {
    const int index = packet->stream_index;
    write_packet(*packet, demuxer_->streams()[index]->time_base, *audio_.at(index));
  }
}

void Muxer::write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream) {
  av_packet_rescale_ts(&packet, timebase, stream.time_base);
  // A coarser time base can round two timestamps to one, which MP4 refuses. Matroska, the coarsest, does not mind.
  if (&container_ == &kMp4) {
    int64_t& earliest = earliest_dts_.try_emplace(stream.index, INT64_MIN).first->second;
    packet.dts = std::max(packet.dts, earliest);
    packet.pts = std::max(packet.pts, packet.dts);
    earliest = packet.dts + 1;
  }
  packet.stream_index = stream.index;
  check(av_interleaved_write_frame(context_.get(), &packet), action_);
}

void Muxer::finish(bool cut_audio) {
  const int64_t end = av_rescale_q(video_end_, timebase_, kMicroseconds);
  if (cut_audio && demuxer_ != nullptr) demuxer_->read_audio_until(end);
  write_audio(cut_audio ? end : INT64_MAX);
  check(av_write_trailer(context_.get()), action_);
  check(avio_closep(&context_->pb), action_);
}

}  // namespace warpenc::cli
