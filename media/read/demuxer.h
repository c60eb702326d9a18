// Splits an input into the main video's packets and those of its other tracks, which wait until their time has come.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "media/read/container_crop.h"
#include "media/read/survey.h"
#include "media/read/timestamp_mender.h"

namespace warpenc::media {

class Demuxer {
 public:
  // Throws if there is no video.
  Demuxer(const Input& input, Listener& listener);

  // For messages, with quotes.
  [[nodiscard]] const std::string& name() const { return reader_.sections().name(); }
  [[nodiscard]] AVFormatContext& context() const { return reader_.context(); }
  [[nodiscard]] AVStream& video() const { return reader_.video(); }
  // By their numbers, the video among them. More may turn up in a pipe.
  [[nodiscard]] std::vector<InputTrack> tracks() const;
  [[nodiscard]] bool is_file() const { return reader_.sections().is_file(); }
  // Whether its index finds any time exactly.
  [[nodiscard]] bool can_seek() const { return is_file() && is_format(context(), "mov,matroska"); }
  [[nodiscard]] std::optional<ContainerCrop> crop() const;
  // 0 where there is no telling.
  [[nodiscard]] int64_t estimate_frames(AVRational fps) const;

  TimestampMender make_mender(AVRational timebase) { return {timebase, jumps_}; }

  // Before a seek to this time of the video's: finds the subtitles that are on screen by then.
  void read_subtitles_before(int64_t timestamp);
  // To a keyframe at about this time of the video's, or before it.
  void seek(int64_t timestamp);

  // Nothing at the end.
  std::optional<TrackPacket> read_video();
  // The timestamps of up to so many of the packets that read_video will give.
  std::vector<int64_t> peek_video_times(size_t count);

  // At the end: throws if the input was cut off.
  void check_whole() { reader_.check_whole(); }

  // Makes the first video frame time 0 of the output, unless it is the file's first and sound starts well before it.
  // Returns that moment in `timebase`.
  int64_t set_origin(int64_t first_pts, AVRational timebase, bool is_files_first);
  [[nodiscard]] int64_t origin() const { return origin_; }

  // Forgets the packets of other tracks that are over by this time in microseconds.
  void skip_tracks_to(int64_t time);

  // Until this is called all tracks are queued, because the output cannot be opened before a frame is decoded.
  void keep_only(std::set<int> tracks);
  // From now on only take_packet reads.
  void drop_video();

  // The next queued packet that starts before `until`, in microseconds. Both count from the origin.
  std::optional<TrackPacket> take_packet(int64_t until);

  // For one of several outputs that want the same packets. Those stay queued until skip_tracks_to passes them.
  struct Tap {
    int64_t origin;  // In microseconds.
    std::map<int, int64_t> next_serials{};
  };
  // As take_packet, from the tap's own origin.
  std::optional<TrackPacket> copy_packet(Tap& tap, int64_t until);
  // Reads on until the other tracks have reached this time in microseconds, and keeps the video for later.
  void read_ahead(int64_t time);

  // How far apart a file is taken to hold the sound and the picture of one moment, in microseconds.
  static constexpr int64_t kMaxInterleaveGap = int64_t{10} * AV_TIME_BASE;

 private:
  struct Queue {
    std::optional<TimestampMender> mender;  // Only for sound, since subtitles may overlap.
    std::deque<TrackPacket> packets;
    int64_t last_position = -1;  // In the file.
    int64_t read_before = -1;    // What the last position was at a seek.
  };

  std::optional<TrackPacket> read_next_video();
  void queue(TrackPacket packet);
  void drop_skipped(Queue& queue) const;
  void read_tracks_until(int64_t until);
  [[nodiscard]] bool lacks_tracks_until(int64_t until);
  [[nodiscard]] int64_t time_of(const TrackPacket& packet) const;

  PacketReader reader_;
  std::optional<Survey> survey_;
  Jumps jumps_;
  std::deque<TrackPacket> peeked_video_;
  int64_t video_time_ = AV_NOPTS_VALUE;  // Of its last packet, in its own time base.
  std::map<int, Queue> queues_;          // By track.
  std::optional<std::set<int>> kept_;
  int64_t skipped_to_ = INT64_MIN;
  int64_t next_serial_ = 0;
  bool video_dropped_ = false;
  int64_t read_until_ = 0;  // The time of the last packet, once the video is dropped.
  int64_t origin_ = 0;      // In microseconds.
};

}  // namespace warpenc::media
