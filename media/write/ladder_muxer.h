// Writes the rungs of a ladder, and the input's sound beside them, through libavformat's muxer for HLS or DASH.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "media/base/video_format.h"
#include "media/write/ladder_files.h"
#include "media/write/ladder_track.h"
#include "media/write/other_tracks.h"

namespace warpenc::media {

struct RungStream {
  std::string name;          // Such as "720p".
  VideoFormat format;        // Its timestamps count frames, from 0.
  warpenc_stream_info info;  // With the buffer that the whole stream keeps to.
  std::shared_ptr<Audit> audit;
};

class LadderMuxer {
 public:
  // The rungs come from the top down. Each has a keyframe at every multiple of `segment_frames`.
  LadderMuxer(OutputFile& index, const Container& container, const std::vector<RungStream>& rungs,
              int64_t segment_frames, Demuxer& demuxer, OtherTracks::Wishes wishes, Listener& listener);

  // The rungs may run ahead of each other.
  void write(size_t rung, const warpenc_packet& packet);

  // With `cut_tracks` they end with the video. Else all of them is kept.
  void finish(bool cut_tracks);

 private:
  void add_rung(const RungStream& rung);
  void add_sound(Demuxer& demuxer, OtherTracks::Wishes wishes, std::vector<std::string> left_out);
  void set_hls_options();
  void set_dash_options();
  void set_option(const char* key, const std::string& value);
  void write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream);
  void correct_headers(size_t rung);
  void check_call(int result);

  OutputFile& index_;
  const Container& container_;
  Listener& listener_;
  std::string action_;  // For messages.
  AVRational timebase_;
  // These three are in microseconds. Segments cannot hold negative times, so the first frame's is `start_`.
  int64_t start_ = 0;
  int64_t segment_length_;
  int64_t buffer_length_ = 0;
  LadderFiles files_;
  AvPtr<AVFormatContext> context_;
  std::vector<LadderTrack> tracks_;
  std::vector<std::shared_ptr<Audit>> audits_;  // By rung, as is the next.
  std::vector<std::deque<AvPtr<AVPacket>>> waiting_;
  std::optional<OtherTracks> others_;
  std::map<int, int64_t> earliest_dts_;  // By stream, as is the next.
  std::map<int, AvPtr<AVPacket>> first_dropped_;
};

}  // namespace warpenc::media
