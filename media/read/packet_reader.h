// The packets of an input in the file's order, through all its sections.
//
// A track is what the viewer takes for one video, sound or set of subtitles. In each section another of libav's streams
// carries it, perhaps with another codec.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "media/read/broadcast_clock.h"
#include "media/read/sections.h"

namespace warpenc::media {

struct InputTrack {
  StreamRef stream;                // The first that carries it.
  int64_t start = AV_NOPTS_VALUE;  // In microseconds, if it is there from the first section on.
  bool is_foreign = false;         // It belongs to another programme of a broadcast.
  // Only a survey tells these.
  bool is_empty = false;
  bool changes_format = false;

  [[nodiscard]] AVMediaType type() const { return stream->codecpar->codec_type; }
};

class PacketReader {
 public:
  // Throws if there is no video.
  PacketReader(const Input& input, Listener& listener);

  [[nodiscard]] const Sections& sections() const { return sections_; }
  // The first section, whose streams' indices are the numbers of their tracks.
  [[nodiscard]] AVFormatContext& context() const { return *first_; }
  [[nodiscard]] AVStream& video() const { return *video_; }
  // Those met so far.
  [[nodiscard]] const std::vector<InputTrack>& tracks() const { return tracks_; }

  // Nothing at the end.
  std::optional<TrackPacket> read();

  // To a keyframe at about this time of the video's, or before it.
  void seek(int64_t timestamp);

  // At the end: throws if the input was cut off, or goes on where it cannot be read.
  void check_whole();

 private:
  std::optional<TrackPacket> read_as_stamped();
  void add_new_streams();
  [[nodiscard]] int track_to_continue(const AVStream& stream, bool by_id) const;
  bool enter_next_section();
  void end_section(int result);
  void check_image(const AVPacket& packet) const;
  [[noreturn]] void refuse_joined() const;
  [[nodiscard]] bool is_foreign(const AVStream& stream) const;
  [[nodiscard]] bool is_cut_off();

  Listener& listener_;
  Sections sections_;
  std::shared_ptr<AVFormatContext> first_;
  AVStream* video_ = nullptr;
  std::shared_ptr<AVFormatContext> section_;
  const AVStream* section_video_ = nullptr;
  std::vector<InputTrack> tracks_;
  std::vector<int> track_of_stream_;
  std::optional<BroadcastClock> clock_;
  int64_t packets_read_ = 0;
  int64_t end_of_last_packet_ = 0;  // In bytes.
  bool last_packet_short_ = false;
  bool reported_cut_off_ = false;
  bool ended_ = false;
};

}  // namespace warpenc::media
