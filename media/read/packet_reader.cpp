#include "media/read/packet_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "media/read/cut_off.h"

namespace warpenc::media {
namespace {

constexpr int kNoTrack = -1;

bool index_passes_end(AVStream& stream, int64_t file_size) {
  const AVIndexEntry* last = avformat_index_get_entry(&stream, avformat_index_get_entries_count(&stream) - 1);
  return file_size > 0 && last != nullptr && last->pos + last->size > file_size;
}

// Matroska's demuxer tells of a cut only in its log.
bool logged_early_end() { return take_libav_message().starts_with("File ended prematurely"); }

}  // namespace

PacketReader::PacketReader(const Input& input, Listener& listener) : listener_(listener), sections_(input, listener) {
  bool skipped_streams = false;
  while ((first_ = sections_.next()) && (video_ = main_video(*first_)) == nullptr)
    skipped_streams |= first_->nb_streams > 0;
  if (video_ == nullptr) throw std::runtime_error(fmt::format("{} has no video stream", sections_.name()));
  if (skipped_streams) listener.notice(fmt::format("left out: the start of {}, which has no video", sections_.name()));
  reported_cut_off_ = logged_early_end();  // Probing may have read all of a short file.
  if (first_->pb != nullptr) end_of_last_packet_ = avio_tell(first_->pb);
  if ((first_->iformat->flags & AVFMT_TS_DISCONT) != 0) clock_.emplace();
  section_ = first_;
  section_video_ = video_;
  add_new_streams();
  for (InputTrack& track : tracks_) {
    const AVStream& stream = *track.stream;
    if (stream.start_time != AV_NOPTS_VALUE)
      track.start = av_rescale_q(stream.start_time, stream.time_base, kMicroseconds);
  }
}

bool PacketReader::is_foreign(const AVStream& stream) const {
  if (section_video_ == nullptr || !is_format(*section_, "mpegts")) return false;
  const AVProgram* shown = av_find_program_from_stream(section_.get(), nullptr, section_video_->index);
  if (shown == nullptr || av_find_program_from_stream(section_.get(), nullptr, stream.index) == nullptr) return false;
  return std::ranges::count(std::span(shown->stream_index, shown->nb_stream_indexes), stream.index) == 0;
}

// The first track of its kind that no stream of this section carries.
int PacketReader::track_to_continue(const AVStream& stream, bool by_id) const {
  for (int number = 0; number < std::ssize(tracks_); ++number) {
    const InputTrack& track = tracks_[number];
    const bool alike =
        track.type() == stream.codecpar->codec_type && track.is_foreign == is_foreign(stream) &&
        (track.type() == AVMEDIA_TYPE_AUDIO || track.stream->codecpar->codec_id == stream.codecpar->codec_id);
    if (alike && number != video_->index && (!by_id || track.stream->id == stream.id) &&
        std::ranges::count(track_of_stream_, number) == 0) {
      return number;
    }
  }
  return kNoTrack;
}

void PacketReader::add_new_streams() {
  const auto added = streams_of(*section_).subspan(track_of_stream_.size());
  track_of_stream_.resize(section_->nb_streams, kNoTrack);
  if (section_ != first_ && section_video_ != nullptr) track_of_stream_[section_video_->index] = video_->index;
  for (const bool by_id : {true, false}) {
    for (const AVStream* stream : added) {
      int& number = track_of_stream_[stream->index];
      if (number == kNoTrack) number = track_to_continue(*stream, by_id);
    }
  }
  for (AVStream* stream : added) {
    const bool foreign = is_foreign(*stream);
    const bool is_other_video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && stream != section_video_;
    if (foreign || is_other_video) stream->discard = AVDISCARD_ALL;
    if (track_of_stream_[stream->index] != kNoTrack) continue;
    track_of_stream_[stream->index] = static_cast<int>(tracks_.size());
    tracks_.push_back({.stream = {section_, stream}, .is_foreign = foreign});
  }
}

bool PacketReader::enter_next_section() {
  const auto section = sections_.next();
  if (!section) return false;
  // Among several programmes, the one that was shown goes on.
  const auto streams = streams_of(*section);
  const auto same = std::ranges::find_if(streams, [&](const AVStream* stream) {
    return section_video_ != nullptr && stream->id == section_video_->id &&
           stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
  });
  section_video_ = same != streams.end() ? *same : main_video(*section);
  section_ = section;
  track_of_stream_.clear();
  add_new_streams();
  clock_->start_section();
  return true;
}

std::optional<TrackPacket> PacketReader::read() {
  if (!clock_) return read_as_stamped();
  while (true) {
    if (auto packet = clock_->pull(/*at_end=*/false)) return packet;
    auto packet = read_as_stamped();
    if (!packet) return clock_->pull(/*at_end=*/true);
    clock_->push(std::move(*packet));
  }
}

std::optional<TrackPacket> PacketReader::read_as_stamped() {
  const auto& images = sections_.images();
  auto packet = own(av_packet_alloc());
  while (!ended_ && (!images || packets_read_ < images->length())) {
    av_packet_unref(packet.get());
    if (const int result = av_read_frame(section_.get(), packet.get()); result < 0) {
      end_section(result);
      continue;
    }
    check_image(*packet);
    ++packets_read_;
    end_of_last_packet_ = packet->pos + packet->size;
    last_packet_short_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (track_of_stream_.size() < section_->nb_streams) add_new_streams();
    StreamRef stream(section_, section_->streams[packet->stream_index]);
    if (stream->discard == AVDISCARD_ALL) continue;
    packet->stream_index = track_of_stream_[stream->index];
    return TrackPacket{std::move(packet), std::move(stream)};
  }
  return std::nullopt;
}

void PacketReader::check_image(const AVPacket& packet) const {
  const auto& images = sections_.images();
  const bool is_alone = packets_read_ == 0 && is_format(*first_, "image2,jpeg_pipe");
  if (!(images || is_alone) || !image_ends_early(video_->codecpar->codec_id, packet)) return;
  throw std::runtime_error((images ? "'" + images->name_at(packets_read_) + "'" : sections_.name()) + " is cut off");
}

void PacketReader::refuse_joined() const {
  throw std::runtime_error(
      sections_.name() +
      " is several files joined end to end, which its format does not allow: encode each on its own");
}

void PacketReader::end_section(int result) {
  ended_ = true;
  if (listener_.wants_stop() || sections_.images()) return;
  const std::string action = "cannot read " + sections_.name();
  const AVIOContext* file = section_->pb;
  if (file != nullptr) check(file->error, action);
  reported_cut_off_ |= logged_early_end();
  if (result == AVERROR_EOF) {
    ended_ = !enter_next_section();
    return;
  }
  if (result == AVERROR_PATCHWELCOME && is_format(*first_, "ogg")) refuse_joined();
  const bool needs_seeking = file != nullptr && file->seekable == 0 && avformat_index_get_entries_count(video_) > 0;
  if (!is_cut_off()) check(result, action + (needs_seeking ? " (if its index is at the end, give it as a file)" : ""));
}

void PacketReader::seek(int64_t timestamp) {
  check(av_seek_frame(first_.get(), video_->index, timestamp, AVSEEK_FLAG_BACKWARD),
        "cannot seek in " + sections_.name());
  ended_ = false;
}

void PacketReader::check_whole() {
  if (listener_.wants_stop()) return;
  if (sections_.images()) return sections_.images()->check_whole(packets_read_);
  if (is_cut_off()) throw std::runtime_error(fmt::format("{} is cut off", sections_.name()));
  if (FileBytes bytes = sections_.bytes(); has_another_appended(*first_, bytes)) refuse_joined();
}

bool PacketReader::is_cut_off() {
  if (first_->pb == nullptr) return false;
  if (is_format(*first_, "yuv4mpegpipe")) return avio_tell(first_->pb) > end_of_last_packet_;
  if (!clock_) sections_.read_pipe_to_end();  // A live stream has none.
  if (FileBytes bytes = sections_.bytes(); ends_early(*first_, bytes)) return true;
  // A capture of a broadcast stream ends wherever it was stopped, and is an ordinary file.
  return !clock_ && (last_packet_short_ || reported_cut_off_ || index_passes_end(*video_, avio_size(first_->pb)));
}

}  // namespace warpenc::media
