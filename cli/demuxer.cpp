#include "cli/demuxer.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <utility>

namespace warpenc::cli {
namespace {

// Sound that leads the picture by less is an encoder's priming or a recorder's slack, and must not delay the video.
constexpr int64_t kMaxHiddenSound = AV_TIME_BASE / 2;

// How far apart a file is taken to hold the sound and the picture of one moment.
constexpr int64_t kMaxInterleaveGap = int64_t{10} * AV_TIME_BASE;

// Of several videos, the largest that players show by default. Cover art is none.
AVStream* main_video(std::span<AVStream* const> streams) {
  const auto rank = [](const AVStream* stream) {
    const AVCodecParameters& codec = *stream->codecpar;
    return std::tuple(codec.width > 0, (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                      int64_t{codec.width} * codec.height);
  };
  AVStream* best = nullptr;
  for (AVStream* stream : streams) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
    if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) continue;
    if (best == nullptr || rank(stream) > rank(best)) best = stream;
  }
  return best;
}

bool index_passes_end(AVStream& stream, int64_t file_size) {
  const AVIndexEntry* last = avformat_index_get_entry(&stream, avformat_index_get_entries_count(&stream) - 1);
  return file_size > 0 && last != nullptr && last->pos + last->size > file_size;
}

// Matroska's demuxer tells of a cut only in its log.
bool logged_early_end() { return take_libav_message().starts_with("File ended prematurely"); }

}  // namespace

Demuxer::Demuxer(const std::string& path) : name_(path == "-" ? "standard input" : "'" + path + "'") {
  open(path);
  video_ = main_video(streams());
  if (video_ == nullptr) throw std::runtime_error(fmt::format("{} has no video stream", name_));
  for (AVStream* stream : streams()) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
      audio_.emplace(stream->index, AudioTrack{TimestampMender(stream->time_base), {}});
    } else if (stream != video_) {
      stream->discard = AVDISCARD_ALL;
    }
  }
}

void Demuxer::open(const std::string& path) {
  AVDictionary* options = nullptr;
  av_dict_set(&options, "pattern_type", "none", 0);  // Else "%d" in an image's name would stand for a number.
  av_dict_set(&options, "protocol_whitelist", "file,pipe", 0);
  AVFormatContext* context = nullptr;
  const std::string url = path == "-" ? "pipe:0" : file_url(path);
  const int result = avformat_open_input(&context, url.c_str(), nullptr, &options);
  av_dict_free(&options);
  check(result, "cannot read " + name_);
  context_.reset(context);
  if (context->pb != nullptr) end_of_last_packet_ = avio_tell(context->pb);
  check(avformat_find_stream_info(context, nullptr), "cannot read " + name_);
  reported_cut_off_ = logged_early_end();  // That may have read all of a short file.
}

bool Demuxer::is_y4m() const { return std::string_view(context_->iformat->name) == "yuv4mpegpipe"; }

AvPtr<AVPacket> Demuxer::read_video() {
  while (auto packet = read_packet()) {
    if (packet->stream_index == video_->index) return packet;
    queue_audio(std::move(packet));
  }
  return nullptr;
}

void Demuxer::check_whole() const {
  if (is_cut_off()) throw std::runtime_error(fmt::format("{} is cut off", name_));
}

AvPtr<AVPacket> Demuxer::read_packet() {
  if (ended_) return nullptr;
  auto packet = own(av_packet_alloc());
  const int result = av_read_frame(context_.get(), packet.get());
  if (result >= 0) {
    end_of_last_packet_ = packet->pos + packet->size;
    last_packet_short_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    return packet;
  }
  ended_ = true;
  const AVIOContext* file = context_->pb;
  if (file != nullptr && file->error < 0) check(file->error, "cannot read " + name_);
  reported_cut_off_ |= logged_early_end();
  if (result == AVERROR_EOF || is_cut_off()) return nullptr;
  const bool needs_seeking = file != nullptr && file->seekable == 0 && avformat_index_get_entries_count(video_) > 0;
  check(result, "cannot read " + name_ + (needs_seeking ? " (if its index is at the end, give it as a file)" : ""));
  return nullptr;
}

// Demuxers mostly take a cut for the end of the file.
bool Demuxer::is_cut_off() const {
  // A capture of a broadcast stream ends wherever it was stopped, and is an ordinary file.
  if (context_->pb == nullptr || (context_->iformat->flags & AVFMT_TS_DISCONT) != 0) return false;
  if (is_y4m()) return avio_tell(context_->pb) > end_of_last_packet_;
  return last_packet_short_ || reported_cut_off_ || index_passes_end(*video_, avio_size(context_->pb));
}

void Demuxer::queue_audio(AvPtr<AVPacket> packet) {
  const auto track = audio_.find(packet->stream_index);
  if (track == audio_.end()) return;
  packet->pts = packet->dts = track->second.mender.mend(packet->pts, std::max<int64_t>(1, packet->duration));
  track->second.queue.push_back(std::move(packet));
}

int64_t Demuxer::set_origin(int64_t first_pts, AVRational timebase) {
  const int64_t video_start = av_rescale_q(first_pts, timebase, kMicroseconds);
  origin_ = video_start;
  for (const auto& [index, track] : audio_) {
    const AVStream& stream = *streams()[index];
    if (stream.start_time == AV_NOPTS_VALUE) continue;
    const int64_t start = av_rescale_q(stream.start_time, stream.time_base, kMicroseconds);
    if (start < video_start - kMaxHiddenSound) origin_ = std::min(origin_, start);
  }
  return first_pts - av_rescale_q(video_start - origin_, kMicroseconds, timebase);
}

void Demuxer::drop_track(const AVStream& stream) { audio_.erase(stream.index); }

int64_t Demuxer::time_of(const AVPacket& packet) const {
  return av_rescale_q(packet.pts, streams()[packet.stream_index]->time_base, kMicroseconds) - origin_;
}

AvPtr<AVPacket> Demuxer::take_audio(int64_t until) {
  std::deque<AvPtr<AVPacket>>* earliest = nullptr;
  for (auto& [index, track] : audio_) {
    if (track.queue.empty() || time_of(*track.queue.front()) >= until) continue;
    until = time_of(*track.queue.front());
    earliest = &track.queue;
  }
  if (earliest == nullptr) return nullptr;
  auto packet = std::move(earliest->front());
  earliest->pop_front();
  packet->pts = packet->dts -= av_rescale_q(origin_, kMicroseconds, streams()[packet->stream_index]->time_base);
  return packet;
}

void Demuxer::read_audio_until(int64_t until) {
  const auto is_short = [&](const auto& entry) {
    return entry.second.queue.empty() || time_of(*entry.second.queue.back()) < until;
  };
  while (std::any_of(audio_.begin(), audio_.end(), is_short)) {
    auto packet = read_packet();
    if (!packet || (packet->pts != AV_NOPTS_VALUE && time_of(*packet) > until + kMaxInterleaveGap)) return;
    queue_audio(std::move(packet));
  }
}

}  // namespace warpenc::cli
