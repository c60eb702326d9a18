// Writes the encoded video, and the input's other tracks beside it, through libavformat.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "media/base/container.h"
#include "media/base/libav.h"
#include "media/base/listener.h"
#include "media/base/video_format.h"
#include "media/files/output_file.h"
#include "media/read/demuxer.h"
#include "media/write/track.h"
#include "warpenc/warpenc.h"

namespace warpenc::media {

class Muxer {
 public:
  Muxer(const OutputFile& file, const Container& container, const VideoFormat& format, const warpenc_stream_info& info,
        Listener& listener);

  // Before start(). One notice names the tracks that are left out, but for audio that was not wanted.
  void add_tracks(Demuxer& demuxer, const Input& input, bool with_audio);

  void start();
  void write(const warpenc_packet& packet);

  // With `cut_tracks` they end with the video. Else all of them is kept.
  void finish(bool cut_tracks);

 private:
  void add_video(const VideoFormat& format, const warpenc_stream_info& info);
  void copy_chapters(const Input& input);
  void write_tracks(int64_t until);
  void write_track(Track& track, AVPacket* packet);
  void write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream);

  const Container& container_;
  Listener& listener_;
  std::string url_;
  bool fragmented_;
  std::string action_;  // For messages.
  AVRational timebase_;
  AvPtr<AVFormatContext> context_;
  AvPtr<AVPacket> packet_ = own(av_packet_alloc());
  AVStream* video_ = nullptr;
  Demuxer* demuxer_ = nullptr;
  std::map<int, std::unique_ptr<Track>> tracks_;  // By the index of the input's stream.
  std::map<int, int64_t> earliest_dts_;           // By the index of the output's.
  int64_t video_end_ = 0;
};

}  // namespace warpenc::media
