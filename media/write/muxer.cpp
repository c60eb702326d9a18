#include "media/write/muxer.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace warpenc::media {
namespace {

std::string track_name(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const char* kind = av_get_media_type_string(codec.codec_type);
  if ((stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) kind = "cover art";
  const std::string name = fmt::format("{} track {}", kind != nullptr ? kind : "unknown", stream.index);
  return codec.codec_id == AV_CODEC_ID_NONE ? name : fmt::format("{} ({})", name, avcodec_get_name(codec.codec_id));
}

}  // namespace

Muxer::Muxer(const OutputFile& file, const Container& container, const VideoFormat& format,
             const warpenc_stream_info& info, Listener& listener)
    : container_(container),
      listener_(listener),
      url_(file.name() == kStandardStream ? "pipe:1" : file_url(file.path_to_write())),
      fragmented_(&container == &kFragmentedMp4 || file.is_stream()),
      action_(fmt::format("cannot write '{}'", file.name())),
      timebase_(format.timebase),
      context_(make_output_context(container)) {
  add_video(format, info);
}

void Muxer::add_video(const VideoFormat& format, const warpenc_stream_info& info) {
  video_ = allocated(avformat_new_stream(context_.get(), nullptr));
  video_->time_base = &container_ == &kAvi ? av_inv_q(format.fps) : format.timebase;  // AVI has only a frame count.
  video_->avg_frame_rate = format.fps;
  video_->disposition = AV_DISPOSITION_DEFAULT;
  AVCodecParameters& codec = *video_->codecpar;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = info.codec == WARPENC_CODEC_MPEG4 ? AV_CODEC_ID_MPEG4 : AV_CODEC_ID_H264;
  // Few players know libav's own tag.
  if (&container_ == &kAvi && info.codec == WARPENC_CODEC_MPEG4) codec.codec_tag = MKTAG('X', 'V', 'I', 'D');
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
  // With start codes, like the packets. The muxers convert H.264's.
  codec.extradata = static_cast<uint8_t*>(allocated(av_mallocz(info.headers_size + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(info.headers_size);
  std::copy_n(info.headers, info.headers_size, codec.extradata);
  for (const SideData& data : format.side_data) add_side_data(*video_, data.type, data.bytes);
}

void Muxer::add_tracks(Demuxer& demuxer, const Input& input, bool with_audio) {
  demuxer_ = &demuxer;
  std::vector<std::string> left_out;
  for (AVStream* stream : demuxer.streams()) {
    if (stream == &demuxer.video()) continue;
    const bool wanted = with_audio || stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO;
    if (auto track = wanted ? add_track(*context_, container_, *stream) : nullptr) {
      tracks_[stream->index] = std::move(track);
      continue;
    }
    demuxer.drop_track(*stream);
    // MP4 keeps its chapters in a track too.
    const bool is_chapters = stream->codecpar->codec_id == AV_CODEC_ID_BIN_DATA && demuxer.context().nb_chapters > 0;
    if (wanted && !is_chapters) left_out.push_back(track_name(*stream));
  }
  check(av_dict_copy(&context_->metadata, demuxer.context().metadata, 0), action_);
  for (const char* key : {"major_brand", "minor_version", "compatible_brands", "duration", "encoder"}) {
    av_dict_set(&context_->metadata, key, nullptr, 0);
  }
  for (const char* key : {"language", "title"}) {
    const AVDictionaryEntry* entry = av_dict_get(demuxer.video().metadata, key, nullptr, 0);
    if (entry != nullptr) check(av_dict_set(&video_->metadata, key, entry->value, 0), action_);
  }
  if (container_.subtitles != AV_CODEC_ID_NONE) {
    copy_chapters(input);
  } else if (demuxer.context().nb_chapters > 0) {
    left_out.emplace_back("chapters");
  }
  if (left_out.empty()) return;
  listener_.notice(fmt::format("left out of the {} file: {}", container_.title, fmt::join(left_out, ", ")));
}

void Muxer::copy_chapters(const Input& input) {
  const AVFormatContext& file = demuxer_->context();
  int64_t length = input.duration.value_or(INT64_MAX);
  if (input.frames < INT32_MAX)
    length = std::min(length, av_rescale_q(input.frames, av_inv_q(video_->avg_frame_rate), kMicroseconds));
  context_->chapters = static_cast<AVChapter**>(allocated(av_calloc(file.nb_chapters + 1, sizeof(AVChapter*))));
  for (const AVChapter* chapter : std::span(file.chapters, file.nb_chapters)) {
    const auto moved = [&](int64_t time) {
      return std::clamp<int64_t>(av_rescale_q(time, chapter->time_base, kMicroseconds) - demuxer_->origin(), 0, length);
    };
    if (moved(chapter->end) == 0 || moved(chapter->start) == length) continue;
    auto* copy = static_cast<AVChapter*>(allocated(av_malloc(sizeof(AVChapter))));
    *copy = {chapter->id, kMicroseconds, moved(chapter->start), moved(chapter->end), nullptr};
    context_->chapters[context_->nb_chapters++] = copy;
    check(av_dict_copy(&copy->metadata, chapter->metadata, 0), action_);
  }
}

void Muxer::start() {
  // MP4's muxer opens the file again by this name, to move the index to the front.
  context_->url = allocated(av_strdup(url_.c_str()));
  check(avio_open(&context_->pb, context_->url, AVIO_FLAG_WRITE), action_);
  if (container_.is_mov_family()) {
    // Without delay_moov a fragmented file has no edit list, and its video starts late.
    const char* flags = fragmented_ ? "+frag_keyframe+delay_moov+default_base_moof" : "+faststart";
    check(av_opt_set(context_->priv_data, "movflags", flags, 0), action_);
  }
  check(avformat_write_header(context_.get(), nullptr), action_);
}

void Muxer::write(const warpenc_packet& packet) {
  // The other tracks are held back until the video of their time leaves the encoder, however long that takes.
  write_tracks(av_rescale_q(packet.dts, timebase_, kMicroseconds));
  check(av_new_packet(packet_.get(), static_cast<int>(packet.size)), action_);
  std::copy_n(packet.data, packet.size, packet_->data);
  packet_->pts = packet.pts;
  packet_->dts = packet.dts;
  packet_->duration = packet.duration;
  packet_->flags = (packet.keyframe ? AV_PKT_FLAG_KEY : 0) | (packet.disposable ? AV_PKT_FLAG_DISPOSABLE : 0);
  video_end_ = std::max(video_end_, packet.pts + packet.duration);
  write_packet(*packet_, timebase_, *video_);
}

void Muxer::write_tracks(int64_t until) {
  if (demuxer_ == nullptr) return;
  while (const auto packet = demuxer_->take_packet(until)) write_track(*tracks_.at(packet->stream_index), packet.get());
}

void Muxer::write_track(Track& track, AVPacket* packet) {
  if (packet != nullptr && packet->pts < 0 && track.output().codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) {
    packet->duration += packet->pts;
    packet->pts = packet->dts = 0;
    if (packet->duration <= 0) return;
  }
  track.write(packet, [&](AVPacket& ready, AVRational timebase) { write_packet(ready, timebase, track.output()); });
}

void Muxer::write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream) {
  av_packet_rescale_ts(&packet, timebase, stream.time_base);
  // A coarser time base can round two timestamps to one, which only Matroska, the coarsest, does not mind.
  if (&container_ != &kMatroska) {
    int64_t& earliest = earliest_dts_.try_emplace(stream.index, INT64_MIN).first->second;
    packet.dts = std::max(packet.dts, earliest);
    packet.pts = std::max(packet.pts, packet.dts);
    earliest = packet.dts + 1;
  }
  packet.stream_index = stream.index;
  check(av_interleaved_write_frame(context_.get(), &packet), action_);
}

void Muxer::finish(bool cut_tracks) {
  if (demuxer_ != nullptr) demuxer_->drop_video();
  write_tracks(cut_tracks ? av_rescale_q(video_end_, timebase_, kMicroseconds) : INT64_MAX);
  for (const auto& [index, track] : tracks_) {
    write_track(*track, nullptr);
    if (track->damaged_packets() == 0) continue;
    listener_.notice(fmt::format("{} is damaged: {} of its packets could not be read",
                                 track_name(*demuxer_->streams()[index]), track->damaged_packets()));
  }
  check(av_write_trailer(context_.get()), action_);
  check(avio_closep(&context_->pb), action_);
}

}  // namespace warpenc::media
