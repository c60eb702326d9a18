// Closes the jumps in the timestamps of a format whose clock may start again, such as MPEG-TS.
//
// All tracks get the same offset for a jump, which keeps them in step. It is the one with which the sound goes on
// without a seam, since players take sound as it comes, whatever its timestamps. So at a jump, packets are held until
// both the video and the sound have made it. A gap in one track while the others run on is a pause, and stays.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "media/read/track_packet.h"

namespace warpenc::media {

class BroadcastClock {
 public:
  // The packets from here on may be on another clock, however near its time is.
  void start_section() { ++pushed_section_; }
  void push(TrackPacket packet);

  // Nothing if it needs more packets first, which it never does `at_end`.
  std::optional<TrackPacket> pull(bool at_end);

 private:
  struct Held {
    TrackPacket packet;
    int section;
  };

  // All times are in microseconds.
  struct TrackClock {
    AVMediaType type;
    int64_t offset;
    int64_t next;  // The decoding time that is expected, without the offset.
  };

  void time_adts_frame(TrackPacket& packet);
  [[nodiscard]] bool breaks(const Held& held) const;
  [[nodiscard]] bool starts_off_the_clock(const TrackPacket& packet) const;
  [[nodiscard]] bool follows_others(const TrackPacket& packet) const;
  [[nodiscard]] const TrackPacket* first_after_break(int track) const;
  [[nodiscard]] int running_track(AVMediaType type) const;
  [[nodiscard]] std::optional<int64_t> offset_for_jump(bool must_decide) const;
  void move(TrackPacket& packet, bool is_after_break);

  std::deque<Held> held_;
  int pushed_section_ = 0;
  int section_ = 0;
  std::map<int, TrackClock> tracks_;
  std::map<int, int64_t> next_adts_time_;  // By track, in its own time base.
  int64_t latest_offset_ = 0;
  int64_t now_ = INT64_MIN;        // How far any track has come.
  int64_t video_end_ = INT64_MIN;  // In display order.
};

}  // namespace warpenc::media
