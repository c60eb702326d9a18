#include "media/read/broadcast_clock.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace warpenc::media {
namespace {

constexpr int64_t kLongestStepBack = AV_TIME_BASE;
constexpr int64_t kLongestGap = int64_t{10} * AV_TIME_BASE;
// Sound and video that end, or start, further apart than this did not do so together.
constexpr int64_t kTogether = AV_TIME_BASE / 2;
// A section whose video starts this near to where the last one's ended is on the same clock.
constexpr int64_t kSameClock = AV_TIME_BASE / 4;
constexpr size_t kMostHeld = 256;
constexpr int kNone = -1;

int64_t in_microseconds(int64_t ticks, const TrackPacket& packet) {
  return av_rescale_q(ticks, packet.stream->time_base, kMicroseconds);
}

int64_t decoding_time(const TrackPacket& packet) { return in_microseconds(packet.data->dts, packet); }

}  // namespace

void BroadcastClock::push(TrackPacket packet) {
  time_adts_frame(packet);
  held_.push_back({std::move(packet), pushed_section_});
}

// Only the first AAC frame of a PES packet has a timestamp. libav times the rest by the rate that it saw when probing,
// which is none for sound that starts late, and wrong after a change.
void BroadcastClock::time_adts_frame(TrackPacket& packet) {
  constexpr std::array kAdtsRates{96000, 88200, 64000, 48000, 44100, 32000, 24000,
                                  22050, 16000, 12000, 11025, 8000,  7350};
  constexpr int kBlockSamples = 1024;
  AVPacket& data = *packet.data;
  if (packet.stream->codecpar->codec_id != AV_CODEC_ID_AAC || data.size < 7) return;
  const size_t rate = data.data[2] >> 2 & 15;
  if (data.data[0] != 0xFF || (data.data[1] & 0xF6) != 0xF0 || rate >= kAdtsRates.size()) return;
  data.duration =
      av_rescale_q(kBlockSamples * (1 + (data.data[6] & 3)), {1, kAdtsRates[rate]}, packet.stream->time_base);
  if (data.pos < 0 && next_adts_time_.contains(data.stream_index))
    data.pts = data.dts = next_adts_time_[data.stream_index];
  if (data.pts != AV_NOPTS_VALUE) next_adts_time_[data.stream_index] = data.pts + data.duration;
}

bool BroadcastClock::breaks(const Held& held) const {
  const auto track = tracks_.find(held.packet.data->stream_index);
  if (track == tracks_.end() || held.packet.data->dts == AV_NOPTS_VALUE) return false;
  const int64_t step = decoding_time(held.packet) - track->second.next;
  return held.section != section_ || step < -kLongestStepBack || step > kLongestGap;
}

// A new track may be the first sign of a jump.
bool BroadcastClock::starts_off_the_clock(const TrackPacket& packet) const {
  if (tracks_.empty() || tracks_.contains(packet.data->stream_index) || packet.data->dts == AV_NOPTS_VALUE ||
      packet.stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) {
    return false;
  }
  const int64_t step = decoding_time(packet) + latest_offset_ - now_;
  return step < -kLongestStepBack || step > kLongestGap;
}

// Whether another track has made this packet's jump already, or has run on through its pause.
bool BroadcastClock::follows_others(const TrackPacket& packet) const {
  const TrackClock& track = tracks_.at(packet.data->stream_index);
  const int64_t expected = track.next + track.offset;
  const int64_t time = decoding_time(packet) + latest_offset_;
  const bool others_lead = latest_offset_ != track.offset || now_ > expected + kLongestStepBack;
  return others_lead && time > expected - kLongestStepBack && std::abs(time - now_) < kLongestGap;
}

const TrackPacket* BroadcastClock::first_after_break(int track) const {
  const auto found = std::ranges::find_if(held_, [&](const Held& held) {
    return held.section == held_.front().section && held.packet.data->stream_index == track && breaks(held);
  });
  return found != held_.end() ? &found->packet : nullptr;
}

int BroadcastClock::running_track(AVMediaType type) const {
  for (const auto& [number, track] : tracks_) {
    if (track.type == type && track.next + track.offset > now_ - kLongestGap) return number;
  }
  return kNone;
}

std::optional<int64_t> BroadcastClock::offset_for_jump(bool must_decide) const {
  const auto seamless = [&](const TrackPacket& packet) {
    const TrackClock& track = tracks_.at(packet.data->stream_index);
    return track.next + track.offset - decoding_time(packet);
  };
  const bool is_new_section = held_.front().section != section_;
  const int sound_track = running_track(AVMEDIA_TYPE_AUDIO);
  const int video_track = running_track(AVMEDIA_TYPE_VIDEO);
  const TrackPacket* sound = first_after_break(sound_track);
  const TrackPacket* video = first_after_break(video_track);
  if (is_new_section && video != nullptr && std::abs(seamless(*video) - latest_offset_) < kSameClock)
    return latest_offset_;
  if (!must_decide && ((sound == nullptr && sound_track != kNone) || (video == nullptr && video_track != kNone)))
    return std::nullopt;
  if (video == nullptr) {
    if (sound != nullptr) return seamless(*sound);
    return breaks(held_.front()) ? now_ - decoding_time(held_.front().packet) : latest_offset_;
  }
  const bool is_timed = video->data->pts != AV_NOPTS_VALUE && video_end_ != INT64_MIN;
  const int64_t by_video = is_timed ? video_end_ - in_microseconds(video->data->pts, *video) : seamless(*video);
  return sound != nullptr && std::abs(seamless(*sound) - by_video) < kTogether ? seamless(*sound) : by_video;
}

std::optional<TrackPacket> BroadcastClock::pull(bool at_end) {
  if (held_.empty()) return std::nullopt;
  const Held& first = held_.front();
  const bool is_after_break = breaks(first);
  if (first.section != section_ || starts_off_the_clock(first.packet) ||
      (is_after_break && !follows_others(first.packet))) {
    const auto offset = offset_for_jump(at_end || held_.size() >= kMostHeld);
    if (!offset) return std::nullopt;
    latest_offset_ = *offset;
    if (std::exchange(section_, first.section) != first.section) tracks_.clear();
  }
  TrackPacket packet = std::move(held_.front().packet);
  held_.pop_front();
  move(packet, is_after_break);
  return packet;
}

void BroadcastClock::move(TrackPacket& packet, bool is_after_break) {
  AVPacket& data = *packet.data;
  const AVMediaType type = packet.stream->codecpar->codec_type;
  const int64_t duration = in_microseconds(data.duration, packet);
  const auto known = tracks_.find(data.stream_index);
  const int64_t offset = known == tracks_.end() || is_after_break ? latest_offset_ : known->second.offset;
  const bool is_dense = type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO;
  if (is_dense && (data.dts != AV_NOPTS_VALUE || known != tracks_.end())) {
    const int64_t next = (data.dts != AV_NOPTS_VALUE ? decoding_time(packet) : known->second.next) + duration;
    tracks_[data.stream_index] = {type, offset, next};
    now_ = std::max(now_, next + offset);
    if (type == AVMEDIA_TYPE_VIDEO)
      video_end_ = std::max(
          video_end_, offset + (data.pts != AV_NOPTS_VALUE ? in_microseconds(data.pts, packet) + duration : next));
  }
  for (int64_t* time : {&data.pts, &data.dts}) {
    if (*time != AV_NOPTS_VALUE) *time += av_rescale_q(offset, kMicroseconds, packet.stream->time_base);
  }
}

}  // namespace warpenc::media
