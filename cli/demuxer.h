// Splits a container into the main video's packets and those of the tracks that are copied.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>

#include "cli/libav.h"
#include "cli/timestamp_mender.h"

namespace warpenc::cli {

class Demuxer {
 public:
  // `path` is "-" for standard input. Throws if there is no video.
  explicit Demuxer(const std::string& path);

  // For messages, with quotes.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] AVFormatContext& context() const { return *context_; }
  [[nodiscard]] AVStream& video() const { return *video_; }
  [[nodiscard]] std::span<AVStream* const> streams() const { return {context_->streams, context_->nb_streams}; }
  [[nodiscard]] bool is_y4m() const;

  // Null at the end.
  AvPtr<AVPacket> read_video();

  // At the end: throws if the input was cut off.
  void check_whole() const;

  // Makes the first video frame time 0 of the output, unless sound starts well before it. Returns that moment in
  // `timebase`.
  int64_t set_origin(int64_t first_pts, AVRational timebase);

  // Audio packets are queued from the start, because the output cannot be opened before a frame is decoded.
  void drop_track(const AVStream& stream);

  // The next queued audio packet that starts before `until`, in microseconds, or null. Both count from the origin.
  AvPtr<AVPacket> take_audio(int64_t until);

  // After the last wanted video frame: reads on for audio that the file holds later than the video of its time.
  void read_audio_until(int64_t until);

 private:
  struct AudioTrack {
    TimestampMender mender;
    std::deque<AvPtr<AVPacket>> queue;
  };

  void open(const std::string& path);
  AvPtr<AVPacket> read_packet();
  void queue_audio(AvPtr<AVPacket> packet);
  [[nodiscard]] int64_t time_of(const AVPacket& packet) const;
  [[nodiscard]] bool is_cut_off() const;

  std::string name_;
  AvPtr<AVFormatContext> context_;
  AVStream* video_ = nullptr;
  std::map<int, AudioTrack> audio_;  // By stream index.
  int64_t origin_ = 0;               // In microseconds.
  int64_t end_of_last_packet_ = 0;   // In bytes.
  bool last_packet_short_ = false;
  bool reported_cut_off_ = false;
  bool ended_ = false;
};

}  // namespace warpenc::cli
