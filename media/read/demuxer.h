// Splits a container into the main video's packets and those of its other tracks.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "media/base/listener.h"
#include "media/read/input.h"
#include "media/read/timestamp_mender.h"

namespace warpenc::media {

class Demuxer {
 public:
  // Throws if there is no video.
  Demuxer(const Input& input, Listener& listener);

  // For messages, with quotes.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] AVFormatContext& context() const { return *context_; }
  [[nodiscard]] AVStream& video() const { return *video_; }
  [[nodiscard]] std::span<AVStream* const> streams() const { return {context_->streams, context_->nb_streams}; }
  [[nodiscard]] bool is_y4m() const;
  // Whether its index finds any time exactly.
  [[nodiscard]] bool can_seek() const;

  TimestampMender make_mender(AVRational timebase);

  // To a keyframe at about this time of the video's, or before it.
  void seek(int64_t timestamp);

  // Null at the end.
  AvPtr<AVPacket> read_video();

  // At the end: throws if the input was cut off.
  void check_whole() const;

  // Makes the first video frame time 0 of the output, unless it is the file's first and sound starts well before it.
  // Returns that moment in `timebase`.
  int64_t set_origin(int64_t first_pts, AVRational timebase, bool is_files_first);
  [[nodiscard]] int64_t origin() const { return origin_; }

  // Forgets the packets of other tracks that are over by this time in microseconds.
  void skip_tracks_to(int64_t time);

  // Audio and subtitles are queued from the start, because the output cannot be opened before a frame is decoded.
  void drop_track(AVStream& stream);
  // From now on only take_packet reads.
  void drop_video();

  // The next queued packet that starts before `until`, in microseconds, or null. Both count from the origin.
  AvPtr<AVPacket> take_packet(int64_t until);

 private:
  struct Track {
    std::optional<TimestampMender> mender;  // Subtitles may overlap, and have none.
    std::deque<AvPtr<AVPacket>> queue;
  };

  void open(const Input& input);
  void probe(const Input& input);
  void refuse_if_too_large(Size size, const Input& input) const;
  void add_tracks();
  AvPtr<AVPacket> read_packet();
  void queue(AvPtr<AVPacket> packet);
  void read_tracks_until(int64_t until);
  [[nodiscard]] int64_t time_of(const AVPacket& packet) const;
  [[nodiscard]] bool is_skipped(const AVPacket& packet) const;
  [[nodiscard]] bool is_cut_off() const;

  Listener& listener_;
  std::string name_;
  AvPtr<AVFormatContext> context_;
  AVStream* video_ = nullptr;
  Jumps jumps_;
  std::map<int, Track> tracks_;  // By stream index.
  int64_t skipped_to_ = INT64_MIN;
  bool video_dropped_ = false;
  int64_t read_until_ = 0;          // The time of the last packet, once the video is dropped.
  int64_t origin_ = 0;              // In microseconds.
  int64_t end_of_last_packet_ = 0;  // In bytes.
  bool last_packet_short_ = false;
  bool reported_cut_off_ = false;
  bool ended_ = false;
};

}  // namespace warpenc::media
