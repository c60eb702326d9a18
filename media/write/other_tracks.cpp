#include "media/write/other_tracks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "media/write/chapters.h"
#include "media/write/copied_track.h"
#include "media/write/cover_art.h"
#include "media/write/gapless_track.h"
#include "media/write/sound_track.h"
#include "media/write/tags.h"
#include "media/write/text_track.h"

namespace warpenc::media {
namespace {

bool is_cover_art(const AVStream& stream) { return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0; }

std::string track_name(const InputTrack& track, size_t number) {
  const AVCodecParameters& codec = *track.stream->codecpar;
  const char* kind = is_cover_art(*track.stream) ? "cover art" : av_get_media_type_string(codec.codec_type);
  const std::string name = fmt::format("{} track {}", kind != nullptr ? kind : "unknown", number);
  return codec.codec_id == AV_CODEC_ID_NONE ? name : fmt::format("{} ({})", name, avcodec_get_name(codec.codec_id));
}

}  // namespace

OtherTracks::OtherTracks(Demuxer& demuxer, AVFormatContext& output, const Container& container, Wishes wishes,
                         Sink sink)
    : demuxer_(demuxer), output_(output), container_(container), wishes_(wishes), sink_(std::move(sink)) {
  if (wishes.clip_origin) tap_ = {*wishes.clip_origin};
  AVStream& video = *output.streams[0];
  copy_file_tags(demuxer.context().metadata, output);
  copy_track_tags(demuxer.video(), video);
  const std::vector<InputTrack> inputs = demuxer.tracks();
  known_tracks_ = inputs.size();
  std::set<int> kept;
  for (int number = 0; number < std::ssize(inputs); ++number) {
    const InputTrack& input = inputs[number];
    // MOV keeps the name of the reel with the timecode, and its muxer takes both from the video.
    if (const std::string reel = tag(input.stream->metadata, "reel_name"); !reel.empty())
      check(av_dict_set(&video.metadata, "reel_name", reel.c_str(), 0), "cannot copy a tag");
    if (number == demuxer.video().index || !is_missed(input)) continue;
    if (auto tracks = add_tracks_for(input); tracks.empty()) {
      left_out_.push_back(track_name(input, number));
    } else {
      tracks_[number] = std::move(tracks);
      if (input.type() != AVMEDIA_TYPE_VIDEO && input.type() != AVMEDIA_TYPE_ATTACHMENT) kept.insert(number);
    }
  }
  demuxer.keep_only(std::move(kept));

  if (container.subtitles != AV_CODEC_ID_NONE) {
    copy_chapters(demuxer.context(), wishes.clip_origin.value_or(demuxer.origin()), wishes.length, output);
  } else if (demuxer.context().nb_chapters > 0) {
    left_out_.emplace_back("chapters");
  }
  if (const auto keys = unplaced_file_tags(container, output); !keys.empty())
    left_out_.push_back(fmt::format("tags ({})", fmt::join(keys, ", ")));
  std::set<std::string> keys;
  for (const AVStream* stream : streams_of(output)) {
    if (!is_cover_art(*stream))
      std::ranges::copy(unplaced_track_tags(container, *stream), std::inserter(keys, keys.end()));
  }
  if (!keys.empty()) left_out_.push_back(fmt::format("tags of tracks ({})", fmt::join(keys, ", ")));
}

// Whether anything would be lost without it. MP4 keeps its chapters and its timecode in tracks too.
bool OtherTracks::is_missed(const InputTrack& input) const {
  if (input.type() == AVMEDIA_TYPE_AUDIO) return wishes_.with_audio && !input.is_empty;
  if (input.type() != AVMEDIA_TYPE_DATA) return true;
  const AVStream& stream = *input.stream;
  const bool is_text = stream.codecpar->codec_tag == MKTAG('t', 'e', 'x', 't') ||
                       stream.codecpar->codec_tag == MKTAG('t', 'x', '3', 'g');
  const bool is_chapters = is_text && demuxer_.context().nb_chapters > 0;
  return !is_chapters && stream.codecpar->codec_tag != MKTAG('t', 'm', 'c', 'd');
}

std::vector<std::unique_ptr<Track>> OtherTracks::add_tracks_for(const InputTrack& input) {
  std::vector<std::unique_ptr<Track>> tracks;
  if (!container_.only_codec.empty() || input.is_foreign) return tracks;
  const AVStream& stream = *input.stream;
  std::unique_ptr<Track> track;
  if (is_cover_art(stream)) {
    track = add_cover_art(output_, container_, stream);
  } else if (!input.changes_format) {
    track = &container_ == &kAvi ? add_gapless_track(output_, stream) : add_copied_track(output_, container_, stream);
  }
  if (!track && input.type() == AVMEDIA_TYPE_AUDIO) return add_sound_tracks(output_, container_, stream);
  if (!track) track = add_text_track(output_, stream, container_.subtitles);
  if (track) tracks.push_back(std::move(track));
  return tracks;
}

Track::Sink OtherTracks::sink_for(const Track& track) const {
  return [this, &track](AVPacket& packet, AVRational timebase) { sink_(packet, timebase, track.output()); };
}

void OtherTracks::start() {
  for (const auto& [number, tracks] : tracks_) {
    for (const auto& track : tracks) track->start(sink_for(*track));
  }
}

// To the output's start and end. False if nothing of it is left. One without a duration lasts until the next.
bool OtherTracks::trim_subtitle(AVPacket& packet, AVRational timebase) const {
  const int64_t start = std::max<int64_t>(packet.pts, 0);
  if (packet.duration > 0) {
    int64_t end = packet.pts + packet.duration;
    if (wishes_.length < INT64_MAX) end = std::min(end, av_rescale_q(wishes_.length, kMicroseconds, timebase));
    if (end <= start) return false;
    packet.duration = end - start;
  }
  packet.pts = packet.dts = start;
  return true;
}

void OtherTracks::write_until(int64_t time) {
  while (const auto packet = tap_ ? demuxer_.copy_packet(*tap_, time) : demuxer_.take_packet(time)) {
    const AVStream& stream = *packet->stream;
    if (stream.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && !trim_subtitle(*packet->data, stream.time_base))
      continue;
    const int number = packet->data->stream_index;
    for (const auto& track : tracks_.at(number)) {
      if (track->takes(stream)) {
        track->write(*packet, sink_for(*track));
      } else {
        changed_codec_.insert(number);
      }
    }
  }
}

void OtherTracks::finish(int64_t time, Listener& listener) {
  tap_ ? demuxer_.read_ahead(tap_->origin + time) : demuxer_.drop_video();
  write_until(time);
  const std::vector<InputTrack> inputs = demuxer_.tracks();
  for (const auto& [number, tracks] : tracks_) {
    for (const auto& track : tracks) track->finish(sink_for(*track));
    if (const int64_t count = tracks[0]->damaged_packets(); count > 0)
      listener.notice(
          fmt::format("{} is damaged: {} of its packets could not be read", track_name(inputs[number], number), count));
  }
  std::vector<std::string> late;
  late.reserve(inputs.size());
  for (const int number : changed_codec_)
    late.push_back(track_name(inputs[number], number) + " after its codec changed");
  for (size_t number = known_tracks_; number < inputs.size(); ++number) {
    if (is_missed(inputs[number])) late.push_back(track_name(inputs[number], number) + ", which starts in mid-stream");
  }
  if (late.empty()) return;
  listener.notice(fmt::format("left out of the {} file{}: {}", container_.title,
                              demuxer_.is_file() ? "" : ", since a pipe cannot be read ahead", fmt::join(late, ", ")));
}

}  // namespace warpenc::media
