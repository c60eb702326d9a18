// Writes the encoded video, and the input's audio beside it, through libavformat.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cli/console.h"
#include "cli/container.h"
#include "cli/demuxer.h"
#include "cli/libav.h"
#include "cli/output_file.h"
#include "cli/video_format.h"
#include "warpenc/warpenc.h"

namespace warpenc::cli {

class Muxer {
 public:
  Muxer(const OutputFile& file, const Container& container, const VideoFormat& format, const warpenc_stream_info& info,
        Console& console);

  // Before start(). One notice names the tracks that are left out, but for audio that was not wanted.
  void copy_tracks(Demuxer& demuxer, bool audio);

  void start();
  void write(const warpenc_packet& packet);

  // With `cut_audio` the sound ends with the video. Else all of it is kept.
  void finish(bool cut_audio);

 private:
  void add_video(const VideoFormat& format, const warpenc_stream_info& info);
  void write_audio(int64_t until);
  void write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream);

  const Container& container_;
  Console& console_;
  std::string path_;
  std::string action_;  // For messages.
  AVRational timebase_;
  AvPtr<AVFormatContext> context_;
  AvPtr<AVPacket> packet_ = own(av_packet_alloc());
  AVStream* video_ = nullptr;
  Demuxer* demuxer_ = nullptr;
  std::map<int, AVStream*> audio_;       // By the index of the input's stream.
  std::map<int, int64_t> earliest_dts_;  // By the index of the output's.
  int64_t video_end_ = 0;
};

}  // namespace warpenc::cli
