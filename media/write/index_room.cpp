#include "media/write/index_room.h"

#include <cmath>
#include <cstring>

namespace warpenc::media {
namespace {

constexpr double kMostShare = 0.005;
constexpr double kSpare = 1.02;
constexpr int64_t kMostBytes = 1 << 28;
constexpr int kUsualSoundFrame = 1024;

// A packet can add an entry to stsz (4 bytes), stts (8), stsc (12) and co64 (8). One of video can also add to ctts (8),
// stss (4) and sdtp (1), and one of sound to sbgp (8) and sgpd (2).
int bytes_of_a_packet(const AVStream& stream) { return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO ? 45 : 42; }

// Some are written twice, or as UTF-16.
int64_t bytes_of(const AVDictionary* tags) {
  constexpr int kBoxes = 64;
  int64_t bytes = 0;
  for (const AVDictionaryEntry* entry = nullptr;
       (entry = av_dict_get(tags, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    bytes += kBoxes + 2 * static_cast<int64_t>(std::strlen(entry->key) + std::strlen(entry->value));
  return bytes;
}

// The muxer adds tracks of its own for a timecode and for chapters.
int64_t bytes_without_packets(const AVFormatContext& muxer) {
  constexpr int64_t kTrack = 2048;
  constexpr int64_t kChapter = 64;
  int64_t bytes = 3 * kTrack + bytes_of(muxer.metadata);
  for (const AVStream* stream : streams_of(muxer))
    bytes += kTrack + stream->codecpar->extradata_size + bytes_of(stream->metadata);
  for (const AVChapter* chapter : std::span(muxer.chapters, muxer.nb_chapters))
    bytes += kChapter + bytes_of(chapter->metadata);
  return bytes;
}

}  // namespace

std::optional<IndexRoom> IndexRoom::plan(AVFormatContext& muxer, int64_t frames, double expected_bytes) {
  const AVStream& video = *muxer.streams[0];
  const double seconds = static_cast<double>(frames) / av_q2d(video.avg_frame_rate);
  double bytes = static_cast<double>(frames) * bytes_of_a_packet(video);
  for (const AVStream* stream : streams_of(muxer).subspan(1)) {
    const AVCodecParameters& codec = *stream->codecpar;
    if (codec.codec_type != AVMEDIA_TYPE_AUDIO) return std::nullopt;
    bytes += seconds * codec.sample_rate / (codec.frame_size > 0 ? codec.frame_size : kUsualSoundFrame) *
             bytes_of_a_packet(*stream);
  }
  const int64_t fixed = bytes_without_packets(muxer);
  const double size = kSpare * bytes + static_cast<double>(fixed);
  if (size > kMostShare * expected_bytes || size > kMostBytes) return std::nullopt;
  return IndexRoom(muxer, std::llround(size), fixed);
}

int IndexRoom::write_header() {
  constexpr int kBeforePackets = 16;  // The start of `mdat`, with room for a long size.
  int result = av_opt_set_int(muxer_->priv_data, "moov_size", size_, 0);
  if (result >= 0) result = avformat_write_header(muxer_, nullptr);
  start_ = avio_tell(muxer_->pb) - kBeforePackets - size_;
  return result;
}

void IndexRoom::count(const AVStream& stream) { used_ += bytes_of_a_packet(stream); }

// The muxer then puts the index before the room, which must be a box.
int IndexRoom::settle() {
  if (used_ <= size_) return 0;
  AVIOContext* file = muxer_->pb;
  const int64_t end = avio_tell(file);
  if (const int64_t result = avio_seek(file, start_, SEEK_SET); result < 0) return static_cast<int>(result);
  avio_wb32(file, static_cast<unsigned>(size_));
  avio_wl32(file, MKTAG('f', 'r', 'e', 'e'));
  if (const int64_t result = avio_seek(file, end, SEEK_SET); result < 0) return static_cast<int>(result);
  return av_set_options_string(muxer_->priv_data, "moov_size=0:movflags=+faststart", "=", ":");
}

}  // namespace warpenc::media
