#include "media/read/demuxer.h"

#include <algorithm>
#include <utility>

namespace warpenc::media {
namespace {

// Sound that leads the picture by less is an encoder's priming or a recorder's slack, and must not delay the video.
constexpr int64_t kMaxHiddenSound = AV_TIME_BASE / 2;

constexpr int64_t kMostPeekedBytes = int64_t{1} << 27;

// A seek looks back for subtitles over this much of the file, and at least this long.
constexpr int64_t kSubtitleSearchBytes = int64_t{1} << 28;
constexpr int64_t kLeastSubtitleSearch = 30;  // In seconds.

AVMediaType type_of(const TrackPacket& packet) { return packet.stream->codecpar->codec_type; }

// In microseconds.
int64_t time_after(const TrackPacket& packet, int64_t ticks) {
  return av_rescale_q(packet.data->pts + ticks, packet.stream->time_base, kMicroseconds);
}

// A subtitle that states no duration lasts until the next.
bool is_open_ended(const TrackPacket& packet) {
  return type_of(packet) == AVMEDIA_TYPE_SUBTITLE && packet.data->duration <= 0;
}

// An audio decoder needs a little of what comes before.
bool is_over(const TrackPacket& packet, int64_t time) {
  const int64_t duration = packet.data->duration;
  return !is_open_ended(packet) &&
         time_after(packet, type_of(packet) == AVMEDIA_TYPE_AUDIO ? 2 * duration : duration) <= time;
}

TrackPacket moved_to(int64_t origin, TrackPacket packet) {
  packet.data->pts = packet.data->dts -= av_rescale_q(origin, kMicroseconds, packet.stream->time_base);
  return packet;
}

}  // namespace

Demuxer::Demuxer(const Input& input, Listener& listener) : reader_(input, listener) {
  if (needs_survey(reader_)) survey_ = survey_file(input, listener);
}

std::vector<InputTrack> Demuxer::tracks() const {
  const std::vector<InputTrack>& met = reader_.tracks();
  std::vector<InputTrack> all = survey_ ? survey_->tracks : met;
  for (size_t number = all.size(); number < met.size(); ++number) all.push_back(met[number]);
  return all;
}

std::optional<ContainerCrop> Demuxer::crop() const {
  FileBytes bytes = reader_.sections().bytes();
  return read_container_crop(context(), video(), bytes);
}

int64_t Demuxer::estimate_frames(AVRational fps) const {
  if (video().nb_frames > 0) return video().nb_frames;
  int64_t length = survey_ ? survey_->video_length : context().duration;
  // These state the time at which they end.
  const int64_t start = context().start_time;
  if (is_format(context(), "matroska,nut") && start > 0 && start < length) length -= start;
  return length > 0 ? av_rescale_q(length, kMicroseconds, av_inv_q(fps)) : 0;
}

void Demuxer::read_subtitles_before(int64_t timestamp) {
  const auto is_wanted = [&](const AVStream* stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && stream->discard != AVDISCARD_ALL;
  };
  if (std::ranges::none_of(streams_of(context()), is_wanted)) return;
  const AVRational timebase = video().time_base;
  const int64_t seconds =
      std::max(kLeastSubtitleSearch, 8 * kSubtitleSearchBytes / std::max<int64_t>(context().bit_rate, 1));
  const int64_t from = timestamp - av_rescale_q(seconds, {1, 1}, timebase);
  if (from > video_time_) seek(from);
  skip_tracks_to(av_rescale_q(timestamp, timebase, kMicroseconds));
  while (video_time_ < timestamp && read_next_video()) {
  }
}

void Demuxer::seek(int64_t timestamp) {
  reader_.seek(timestamp);
  peeked_video_.clear();
  std::erase_if(queues_, [](const auto& entry) { return entry.second.mender.has_value(); });
  for (auto& [number, queue] : queues_) queue.read_before = queue.last_position;
  skipped_to_ = INT64_MIN;
}

std::optional<TrackPacket> Demuxer::read_next_video() {
  while (auto packet = reader_.read()) {
    const AVPacket& data = *packet->data;
    if (data.stream_index == video().index) {
      if (data.pts != AV_NOPTS_VALUE) video_time_ = data.pts;
      return packet;
    }
    queue(std::move(*packet));
  }
  return std::nullopt;
}

std::optional<TrackPacket> Demuxer::read_video() {
  if (peeked_video_.empty()) return read_next_video();
  TrackPacket packet = std::move(peeked_video_.front());
  peeked_video_.pop_front();
  return packet;
}

std::vector<int64_t> Demuxer::peek_video_times(size_t count) {
  for (int64_t bytes = 0; peeked_video_.size() < count && bytes < kMostPeekedBytes;) {
    auto packet = read_next_video();
    if (!packet) break;
    bytes += packet->data->size;
    peeked_video_.push_back(std::move(*packet));
  }
  std::vector<int64_t> times;
  for (const TrackPacket& packet : peeked_video_) {
    const AVPacket& data = *packet.data;
    if (const int64_t time = data.pts != AV_NOPTS_VALUE ? data.pts : data.dts; time != AV_NOPTS_VALUE)
      times.push_back(time);
  }
  return times;
}

void Demuxer::queue(TrackPacket packet) {
  AVPacket& data = *packet.data;
  if (type_of(packet) == AVMEDIA_TYPE_VIDEO || (kept_ && !kept_->contains(data.stream_index))) return;
  Queue& queue = queues_[data.stream_index];
  if (type_of(packet) == AVMEDIA_TYPE_AUDIO) {
    if (!queue.mender) queue.mender = make_mender(packet.stream->time_base);
    // libav knows no durations for sound that it did not meet when probing.
    if (data.duration == 0 && survey_ && data.stream_index < std::ssize(survey_->tracks)) {
      const AVCodecParameters& codec = *survey_->tracks[data.stream_index].stream->codecpar;
      if (codec.sample_rate > 0)
        data.duration = av_rescale_q(codec.frame_size, {1, codec.sample_rate}, packet.stream->time_base);
    }
    data.pts = queue.mender->mend(data.pts, std::max<int64_t>(1, data.duration));
  } else if (data.pos >= 0 && data.pos <= queue.read_before) {
    return;
  }
  // Data without a time of its own belongs to the picture beside it.
  if (type_of(packet) == AVMEDIA_TYPE_DATA && data.pts == AV_NOPTS_VALUE && video_time_ != AV_NOPTS_VALUE)
    data.pts = av_rescale_q(video_time_, video().time_base, packet.stream->time_base);
  if (data.pts == AV_NOPTS_VALUE) return;
  data.dts = data.pts;
  queue.last_position = data.pos;
  packet.serial = next_serial_++;
  const bool may_be_over = time_after(packet, 0) <= skipped_to_;
  queue.packets.push_back(std::move(packet));
  if (may_be_over) drop_skipped(queue);
}

int64_t Demuxer::set_origin(int64_t first_pts, AVRational timebase, bool is_files_first) {
  const int64_t video_start = av_rescale_q(first_pts, timebase, kMicroseconds);
  origin_ = video_start;
  for (const InputTrack& track : reader_.tracks()) {
    if (!is_files_first || track.type() != AVMEDIA_TYPE_AUDIO || track.is_foreign || track.start == AV_NOPTS_VALUE)
      continue;
    if (track.start < video_start - kMaxHiddenSound) origin_ = std::min(origin_, track.start);
  }
  return first_pts - av_rescale_q(video_start - origin_, kMicroseconds, timebase);
}

void Demuxer::skip_tracks_to(int64_t time) {
  skipped_to_ = time;
  for (auto& [number, queue] : queues_) drop_skipped(queue);
}

void Demuxer::drop_skipped(Queue& queue) const {
  int64_t latest_start = INT64_MIN;
  for (const TrackPacket& packet : queue.packets) {
    if (time_after(packet, 0) <= skipped_to_) latest_start = std::max(latest_start, packet.data->pts);
  }
  std::erase_if(queue.packets, [&](const TrackPacket& packet) {
    return is_open_ended(packet) ? packet.data->pts < latest_start : is_over(packet, skipped_to_);
  });
}

void Demuxer::keep_only(std::set<int> tracks) {
  std::erase_if(queues_, [&](const auto& entry) { return !tracks.contains(entry.first); });
  for (int number = 0; const InputTrack& track : reader_.tracks()) {
    if (number != video().index && !tracks.contains(number)) track.stream->discard = AVDISCARD_ALL;
    ++number;
  }
  kept_ = std::move(tracks);
}

void Demuxer::drop_video() {
  video_dropped_ = true;
  // Then libav steps over its bytes. In other formats, the other tracks' times may depend on the video's.
  if (can_seek()) video().discard = AVDISCARD_ALL;
}

int64_t Demuxer::time_of(const TrackPacket& packet) const { return time_after(packet, 0) - origin_; }

std::optional<TrackPacket> Demuxer::take_packet(int64_t until) {
  if (video_dropped_) read_tracks_until(until);
  std::deque<TrackPacket>* earliest = nullptr;
  for (auto& [number, queue] : queues_) {
    if (queue.packets.empty() || time_of(queue.packets.front()) >= until) continue;
    until = time_of(queue.packets.front());
    earliest = &queue.packets;
  }
  if (earliest == nullptr) return std::nullopt;
  TrackPacket packet = std::move(earliest->front());
  earliest->pop_front();
  return moved_to(origin_, std::move(packet));
}

std::optional<TrackPacket> Demuxer::copy_packet(Tap& tap, int64_t until) {
  const TrackPacket* earliest = nullptr;
  for (const auto& [number, queue] : queues_) {
    auto next = std::ranges::lower_bound(queue.packets, tap.next_serials[number], {}, &TrackPacket::serial);
    while (next != queue.packets.end() && is_over(*next, tap.origin)) tap.next_serials[number] = (next++)->serial + 1;
    if (next == queue.packets.end() || time_after(*next, 0) - tap.origin >= until) continue;
    until = time_after(*next, 0) - tap.origin;
    earliest = &*next;
  }
  if (earliest == nullptr) return std::nullopt;
  tap.next_serials[earliest->data->stream_index] = earliest->serial + 1;
  return moved_to(tap.origin, {own(av_packet_clone(earliest->data.get())), earliest->stream});
}

bool Demuxer::lacks_tracks_until(int64_t until) {
  return std::ranges::any_of(*kept_, [&](int number) {
    const auto& packets = queues_[number].packets;
    return packets.empty() || time_of(packets.back()) < until;
  });
}

void Demuxer::read_ahead(int64_t time) {
  const int64_t farthest = av_rescale_q(time + kMaxInterleaveGap, kMicroseconds, video().time_base);
  int64_t bytes = 0;
  for (const TrackPacket& packet : peeked_video_) bytes += packet.data->size;
  while (video_time_ < farthest && bytes < kMostPeekedBytes && lacks_tracks_until(time - origin_)) {
    auto packet = read_next_video();
    if (!packet) return;
    bytes += packet->data->size;
    peeked_video_.push_back(std::move(*packet));
  }
}

// A file may hold sound later than the video of its time.
void Demuxer::read_tracks_until(int64_t until) {
  while (read_until_ - kMaxInterleaveGap < until && lacks_tracks_until(until)) {
    auto packet = reader_.read();
    if (!packet) return;
    if (packet->data->pts != AV_NOPTS_VALUE) read_until_ = time_of(*packet);
    queue(std::move(*packet));
  }
}

}  // namespace warpenc::media
