#include "media/write/muxer.h"

#include <fmt/format.h>

#include <algorithm>

#include "media/base/errors.h"
#include "media/files/file_names.h"
#include "media/write/output_streams.h"
#include "media/write/tags.h"
#include "media/write/video_stream.h"

namespace warpenc::media {
namespace {

// How far a transport stream's clock runs behind its decoding times, in microseconds. A picture takes until the next
// one's time to arrive, and must be whole before it is due. A short buffer was chosen for low delay, and cannot hold
// more.
int transport_delay(const VideoFormat& format, const warpenc_stream_info& info) {
  constexpr double kUsualSeconds = 0.7;  // As ffmpeg's.
  constexpr double kMostSeconds = 10;    // ISO/IEC 13818-1, 2.14.3.1.
  constexpr double kLeastFrames = 2;
  const bool has_buffer = info.buffer_size > 0 && info.max_bitrate > 0;
  const double buffer =
      has_buffer ? static_cast<double>(info.buffer_size) / static_cast<double>(info.max_bitrate) : kUsualSeconds;
  const double seconds = std::max(std::min(buffer, kUsualSeconds), kLeastFrames / av_q2d(format.fps));
  return static_cast<int>(AV_TIME_BASE * std::min(seconds, kMostSeconds));
}

}  // namespace

Muxer::Muxer(const OutputFile& file, const Container& container, const VideoFormat& format,
             const warpenc_stream_info& info, Listener& listener)
    : Muxer(file.name(), container, format, info, listener) {
  url_ = file.name() == kStandardStream ? "pipe:1" : file_url(file.path_to_write());
  fragmented_ |= file.is_stream();
}

Muxer::Muxer(const std::string& name, const Container& container, const VideoFormat& format,
             const warpenc_stream_info& info, Listener& listener)
    : container_(container),
      listener_(listener),
      fragmented_(&container == &kFragmentedMp4),
      action_(fmt::format("cannot write '{}'", name)),
      timebase_(format.timebase),
      context_(make_output_context(container)),
      video_(&add_video_stream(*context_, container, format, info)),
      left_out_(unplaced_video_data(container, format, info)) {
  if (container.is_ladder()) throw UsageError(fmt::format("{}: {} is made only from a file", action_, container.title));
  if (&container == &kTransportStream) context_->max_delay = transport_delay(format, info);
}

void Muxer::add_tracks(Demuxer& demuxer, const Input& input, bool with_audio) {
  add_tracks(demuxer, {length_of(input, video_->avg_frame_rate), with_audio});
}

void Muxer::add_tracks(Demuxer& demuxer, const OtherTracks::Wishes& wishes) {
  others_.emplace(demuxer, *context_, container_, wishes,
                  [this](AVPacket& packet, AVRational timebase, const AVStream& stream) {
                    write_packet(packet, timebase, stream);
                  });
  left_out_.insert(left_out_.begin(), others_->left_out().begin(), others_->left_out().end());
}

void Muxer::expect(int64_t frames, double bytes) {
  if (container_.is_mov_family() && !fragmented_) room_ = IndexRoom::plan(*context_, frames, bytes);
}

void Muxer::start() {
  if (!left_out_.empty())
    listener_.notice(fmt::format("left out of the {} file: {}", container_.title, fmt::join(left_out_, ", ")));
  // MP4's muxer opens the file again by this name, to move the index to the front.
  context_->url = allocated(av_strdup(url_.c_str()));
  if (!url_.empty()) check(avio_open(&context_->pb, context_->url, AVIO_FLAG_WRITE), action_);
  const bool free_keys = needs_free_keys(container_, *context_);
  if (container_.is_mov_family()) {
    // Without delay_moov a fragmented file has no edit list, and its video starts late.
    std::string flags = fragmented_ ? "+frag_keyframe+delay_moov+default_base_moof"
                        : room_     ? "-faststart"
                                    : "+faststart";
    if (free_keys) flags += "+use_metadata_tags";
    check(av_opt_set(context_->priv_data, "movflags", flags.c_str(), 0), action_);
  }
  // Checksums would not survive a correction of the level.
  if (&container_ == &kMatroska) check(av_opt_set_int(context_->priv_data, "write_crc32", 0, 0), action_);
  check(room_ ? room_->write_header() : avformat_write_header(context_.get(), nullptr), action_);
  // The muxer has taken it for the movie's header, and would write it once more as a key.
  if (free_keys) av_dict_set(&context_->metadata, "creation_time", nullptr, 0);
  if (others_) others_->start();
}

void Muxer::write(const warpenc_packet& packet) {
  // The other tracks are held back until the video of their time leaves the encoder, however long that takes.
  if (others_) others_->write_until(av_rescale_q(packet.dts, timebase_, kMicroseconds));
  copy_packet(packet, *packet_);
  video_end_ = std::max(video_end_, packet.pts + packet.duration);
  write_packet(*packet_, timebase_, *video_);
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
  if (room_) room_->count(stream);
  check(av_interleaved_write_frame(context_.get(), &packet), action_);
}

void Muxer::finish(bool cut_tracks) {
  if (others_) others_->finish(cut_tracks ? av_rescale_q(video_end_, timebase_, kMicroseconds) : INT64_MAX, listener_);
  if (room_) check(room_->settle(), action_);
  check(av_write_trailer(context_.get()), action_);
  if (!url_.empty()) check(avio_closep(&context_->pb), action_);
}

}  // namespace warpenc::media
