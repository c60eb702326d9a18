#include "media/read/demuxer.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <utility>

#include "media/base/errors.h"

namespace warpenc::media {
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

// The library's limits, with the longer side first.
Size largest_input(const Input& input) { return input.will_shrink ? Size{16384, 16384} : Size{8192, 4320}; }

bool index_passes_end(AVStream& stream, int64_t file_size) {
  const AVIndexEntry* last = avformat_index_get_entry(&stream, avformat_index_get_entries_count(&stream) - 1);
  return file_size > 0 && last != nullptr && last->pos + last->size > file_size;
}

// Matroska's demuxer tells of a cut only in its log.
bool logged_early_end() { return take_libav_message().starts_with("File ended prematurely"); }

}  // namespace

Demuxer::Demuxer(const Input& input, Listener& listener)
    : listener_(listener), name_(input.path == kStandardStream ? "standard input" : "'" + input.path + "'") {
  open(input);
  video_ = main_video(streams());
  if (video_ == nullptr) throw std::runtime_error(fmt::format("{} has no video stream", name_));
  add_tracks();
}

void Demuxer::add_tracks() {
  tracks_.clear();
  for (AVStream* stream : streams()) {
    const AVMediaType type = stream->codecpar->codec_type;
    if (stream->discard == AVDISCARD_ALL || stream == video_) continue;
    if (type == AVMEDIA_TYPE_AUDIO) {
      tracks_[stream->index].mender = make_mender(stream->time_base);
    } else if (type == AVMEDIA_TYPE_SUBTITLE) {
      tracks_[stream->index];
    } else {
      stream->discard = AVDISCARD_ALL;
    }
  }
}

void Demuxer::open(const Input& input) {
  const std::string& path = input.path;
  const std::string url = path == kStandardStream ? "pipe:0" : file_url(path);
  std::error_code unreadable;
  // A name is a pattern only where no file has it.
  const bool sequence = !std::filesystem::exists(path, unreadable) && av_filename_number_test(url.c_str()) != 0;
  if (!input.raw_size && av_match_ext(path.c_str(), "yuv,rgb") != 0) {
    throw Refusal(fmt::format("{} is raw frames", name_), Remedy::kDescribeRawFrames);
  }
  AVDictionary* keys = nullptr;
  av_dict_set(&keys, "pattern_type", sequence ? "sequence" : "none", 0);
  av_dict_set(&keys, "start_number_range", "100000", 0);
  av_dict_set(&keys, "protocol_whitelist", "file,pipe", 0);
  if (const auto& size = input.raw_size) {
    av_dict_set(&keys, "video_size", fmt::format("{}x{}", size->width, size->height).c_str(), 0);
    av_dict_set(&keys, "pixel_format", input.raw_format.c_str(), 0);
  }
  AVFormatContext* context = allocated(avformat_alloc_context());
  context->interrupt_callback.callback = [](void* listener) {
    return static_cast<Listener*>(listener)->wants_stop() ? 1 : 0;
  };
  context->interrupt_callback.opaque = &listener_;
  const int result =
      avformat_open_input(&context, url.c_str(), input.raw_size ? av_find_input_format("rawvideo") : nullptr, &keys);
  av_dict_free(&keys);
  if (result < 0) refuse_if_too_large(take_refused_size(), input);
  check(result, "cannot read " + name_);
  context_.reset(context);
  if (context->pb != nullptr) end_of_last_packet_ = avio_tell(context->pb);
  probe(input);
  reported_cut_off_ = logged_early_end();  // That may have read all of a short file.
}

// Probing decodes a few frames, so the size is checked before it, and bounded during it.
void Demuxer::probe(const Input& input) {
  const auto check_size = [&] {
    const AVStream* video = main_video(streams());
    if (video == nullptr) return;
    const Size stated{video->codecpar->width, video->codecpar->height};
    refuse_if_too_large(stated.width > 0 ? stated : take_refused_size(), input);
  };
  check_size();
  const Size most = largest_input(input);
  std::vector<AVDictionary*> keys(context_->nb_streams);
  for (AVDictionary*& each : keys) av_dict_set_int(&each, "max_pixels", int64_t{most.width} * (most.height + 64), 0);
  const int result = avformat_find_stream_info(context_.get(), keys.empty() ? nullptr : keys.data());
  for (AVDictionary*& each : keys) av_dict_free(&each);
  check_size();
  check(result, "cannot read " + name_);
}

void Demuxer::refuse_if_too_large(Size size, const Input& input) const {
  const Size most = largest_input(input);
  const auto [shorter, longer] = std::minmax(size.width, size.height);
  if (longer <= most.width && shorter <= most.height) return;
  const std::string message =
      fmt::format("{} is {}x{}, and the most is {}x{}", name_, size.width, size.height, most.width, most.height);
  if (input.will_shrink) throw std::runtime_error(message);
  throw Refusal(message, Remedy::kShrink);
}

bool Demuxer::is_y4m() const { return std::string_view(context_->iformat->name) == "yuv4mpegpipe"; }

bool Demuxer::can_seek() const {
  const char* names = context_->iformat->name;
  const bool indexed = av_match_name("mov", names) != 0 || av_match_name("matroska", names) != 0;
  return indexed && (context_->pb->seekable & AVIO_SEEKABLE_NORMAL) != 0;
}

TimestampMender Demuxer::make_mender(AVRational timebase) {
  return {timebase, jumps_, (context_->iformat->flags & AVFMT_TS_DISCONT) != 0};
}

void Demuxer::seek(int64_t timestamp) {
  check(av_seek_frame(context_.get(), video_->index, timestamp, AVSEEK_FLAG_BACKWARD), "cannot seek in " + name_);
  ended_ = false;
  add_tracks();
}

AvPtr<AVPacket> Demuxer::read_video() {
  while (auto packet = read_packet()) {
    if (packet->stream_index == video_->index) return packet;
    queue(std::move(packet));
  }
  return nullptr;
}

void Demuxer::check_whole() const {
  if (!listener_.wants_stop() && is_cut_off()) throw std::runtime_error(fmt::format("{} is cut off", name_));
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
  if (listener_.wants_stop()) return nullptr;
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

void Demuxer::queue(AvPtr<AVPacket> packet) {
  const auto found = tracks_.find(packet->stream_index);
  if (found == tracks_.end()) return;
  Track& track = found->second;
  if (track.mender) packet->pts = track.mender->mend(packet->pts, std::max<int64_t>(1, packet->duration));
  packet->dts = packet->pts;
  if (packet->pts != AV_NOPTS_VALUE && !is_skipped(*packet)) track.queue.push_back(std::move(packet));
}

int64_t Demuxer::set_origin(int64_t first_pts, AVRational timebase, bool is_files_first) {
  const int64_t video_start = av_rescale_q(first_pts, timebase, kMicroseconds);
  origin_ = video_start;
  for (const auto& [index, track] : tracks_) {
    const AVStream& stream = *streams()[index];
    if (!is_files_first || !track.mender || stream.start_time == AV_NOPTS_VALUE) continue;
    const int64_t start = av_rescale_q(stream.start_time, stream.time_base, kMicroseconds);
    if (start < video_start - kMaxHiddenSound) origin_ = std::min(origin_, start);
  }
  return first_pts - av_rescale_q(video_start - origin_, kMicroseconds, timebase);
}

void Demuxer::skip_tracks_to(int64_t time) {
  skipped_to_ = time;
  for (auto& [index, track] : tracks_)
    std::erase_if(track.queue, [&](const auto& packet) { return is_skipped(*packet); });
}

// An audio decoder needs a little of what comes before.
bool Demuxer::is_skipped(const AVPacket& packet) const {
  const AVStream& stream = *streams()[packet.stream_index];
  const int64_t lead = stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO ? packet.duration : 0;
  return av_rescale_q(packet.pts + packet.duration + lead, stream.time_base, kMicroseconds) <= skipped_to_;
}

void Demuxer::drop_track(AVStream& stream) {
  stream.discard = AVDISCARD_ALL;
  tracks_.erase(stream.index);
}

void Demuxer::drop_video() { video_dropped_ = true; }

int64_t Demuxer::time_of(const AVPacket& packet) const {
  return av_rescale_q(packet.pts, streams()[packet.stream_index]->time_base, kMicroseconds) - origin_;
}

AvPtr<AVPacket> Demuxer::take_packet(int64_t until) {
  if (video_dropped_) read_tracks_until(until);
  std::deque<AvPtr<AVPacket>>* earliest = nullptr;
  for (auto& [index, track] : tracks_) {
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

// A file may hold sound later than the video of its time.
void Demuxer::read_tracks_until(int64_t until) {
  const auto is_short = [&](const auto& entry) {
    return entry.second.queue.empty() || time_of(*entry.second.queue.back()) < until;
  };
  while (read_until_ - kMaxInterleaveGap < until && std::ranges::any_of(tracks_, is_short)) {
    auto packet = read_packet();
    if (!packet) return;
    if (packet->pts != AV_NOPTS_VALUE) read_until_ = time_of(*packet);
    queue(std::move(packet));
  }
}

}  // namespace warpenc::media
